// What the stage and the timeline both need of a canvas.

/** Clears the canvas and gives it one pixel for each of the screen's. Drawing is then in CSS pixels. */
export function prepare(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height };
}

/** On a press, `begin(event)` returns the function that is given the press and every move until release. */
export function onDrag(canvas, begin) {
  let move = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    move = begin(event);
    move(event);
  });
  canvas.addEventListener("pointermove", (event) => move?.(event));
  canvas.addEventListener("lostpointercapture", () => (move = null));
}
