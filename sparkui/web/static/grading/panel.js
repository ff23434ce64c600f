// Keeps the grade's sliders and the waveform in step with the bench.

import { put, showButton } from "../controls.js";
import { opened } from "../viewer.js";
import { drawWaveform } from "./waveform.js";

/** Gradio makes the panel when it sees fit, before or after the viewer has opened a film. */
export async function mount(element) {
  const [bench, panel] = [await opened, element.querySelector(".grading")];
  const { grader } = bench;
  const [tint, lut] = ["tint", "lut"].map((name) => panel.querySelector(`[name=${name}]`));
  const [sliders, waveform] = [[...panel.querySelectorAll("[type=range]")], panel.querySelector("canvas")];
  let measured = null;
  grader.neutral = JSON.parse(panel.dataset.neutral);

  for (const input of [...sliders, tint]) {
    const changes = () => ({ [input.name]: input === tint ? input.value : input.valueAsNumber });
    input.addEventListener("input", () => grader.try(changes()));
    input.addEventListener("change", () => grader.change(changes()));
  }
  for (const slider of sliders) {
    // A slider that is let go where it began reports no change.
    slider.addEventListener("pointerup", () => setTimeout(() => grader.query.draft && grader.change({})));
    slider.addEventListener("dblclick", () => grader.change({ [slider.name]: grader.neutral[slider.name] }));
  }
  lut.addEventListener("change", async () => {
    if (lut.files[0]) await grader.load(lut.files[0]);
    lut.value = "";
  });

  function show() {
    if (!panel.checkVisibility()) return;
    const { grade } = grader;
    for (const button of panel.querySelectorAll("button")) showButton(button, bench);
    for (const slider of sliders) {
      put(slider, { value: `${grade[slider.name]}` });
      put(slider.nextElementSibling, { textContent: grade[slider.name].toFixed(2) });
    }
    if (grade.tint) put(tint, { value: grade.tint });
    put(panel.querySelector("[data-command=loadLut]"), { textContent: grade.lut ? `✕ ${grade.lut.name}` : "LUT…" });
    const picture = bench.loaded.sides.findLast(({ bitmap }) => bitmap)?.bitmap;
    // The warning's own red and blue are no part of the picture.
    if (picture?.width && picture !== measured && !grader.clipping) drawWaveform(waveform, measured = picture);
    waveform.classList.toggle("held", grader.clipping);
  }
  bench.addEventListener("draw", show);
  new ResizeObserver(show).observe(panel);
}
