// The guidance slider. While it is held, the picture follows it from memory and nothing is asked of the server.

import { COMMANDS } from "./commands.js";
import { put } from "./controls.js";

export function connectGuidance(bench, element) {
  const [slider, number] = ["range", "number"].map((type) => element.querySelector(`[type=${type}]`));
  let release = null;

  slider.addEventListener("pointerdown", () => (release ??= bench.server.hold()));
  for (const type of ["pointerup", "pointercancel", "blur"]) {
    addEventListener(type, () => {
      release?.();
      release = null;
    });
  }
  slider.addEventListener("input", () => {
    bench.dragged = slider.valueAsNumber;
    bench.draw();
  });
  // A slider that is let go where it began reports no change.
  slider.addEventListener("pointerup", () => bench.dragged !== null && save(slider));
  for (const input of [slider, number]) input.addEventListener("change", () => save(input));

  async function save({ valueAsNumber: value }) {
    if (Number.isFinite(value)) await COMMANDS.setGuidance.run(bench, bench.dragged = value);
    if (bench.dragged === value && !release) bench.dragged = null;
    number.value = bench.guidance;
    bench.draw();
  }

  bench.addEventListener("draw", () => {
    const { shot, guidance } = bench;
    for (const input of [slider, number]) {
      put(input, { disabled: Boolean(shot.blind), title: shot.blind });
      if (input === slider || document.activeElement !== input) put(input, { value: `${guidance}` });
    }
    put(element.querySelector("b"), { textContent: shot.guidance === null ? "Guidance" : "This shot's guidance" });
    put(element.querySelector("small"), { textContent: shot.blind || hint(bench) });
  });
}

function hint({ loop }) {
  if (!loop) return "0 ignores the keyframes, and 1 follows them.";
  if (loop.sweep) return "Click a picture to adopt its guidance.";
  return loop.live
    ? `Drag to see it live, on frames ${loop.frames[0]} to ${loop.frames[1] - 1}.`
    : "Rendering the preview…";
}
