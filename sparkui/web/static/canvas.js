// What the stage and the timeline both need of a canvas.

/** Clears the canvas and gives it one pixel for each of the screen's. Drawing is then in CSS pixels. */
export function prepare(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height };
}

/** On a press, `begin(point, event)` may return {move, end}. `move` gets the press and every point until release. */
export function onDrag(canvas, begin) {
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (drag || event.button > 1) return;
    canvas.setPointerCapture(event.pointerId);
    drag = begin(pointOf(event), event);
    drag?.move?.(pointOf(event));
  });
  canvas.addEventListener("pointermove", (event) => drag?.move?.(pointOf(event)));
  canvas.addEventListener("lostpointercapture", () => {
    drag?.end?.();
    drag = null;
  });
}

export function pointOf({ offsetX, offsetY }) {
  return [offsetX, offsetY];
}

export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
