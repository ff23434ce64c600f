// Keeps the viewer's own buttons, lists and readouts in step with the bench.

import { COMMANDS } from "./commands.js";
import { keysOf } from "./keys.js";

const MESSAGE_MS = 6000;

export function connect(bench, root) {
  const find = (selector) => root.querySelector(selector);
  const [number, metric, message] = [find("[name=frame]"), find("[name=metric]"), find(".message")];
  const sides = [...root.querySelectorAll("[name=side]")];
  const buttons = [...root.querySelectorAll("button[data-command]")];
  let [said, clearing] = ["", null];

  function onChosen(input, act) {
    input.addEventListener("change", () => {
      act();
      if (input.matches(":hover")) root.focus(); // so that the keys work again, unless it was worked by key
    });
  }
  onChosen(number, () => bench.seek(number.valueAsNumber));
  onChosen(metric, () => {
    bench.scores.metric = metric.selectedIndex;
    bench.draw();
  });
  for (const name of ["origin", "within"]) onChosen(bench.brush.inputs[name], () => {});
  for (const select of sides) {
    const comparing = () => ["source", "result"].includes(bench.mode) ? "wipe" : bench.mode;
    onChosen(select, () => bench.set({ sides: sides.map(({ value }) => value), mode: comparing() }));
  }
  find(".brush").addEventListener("input", () => bench.draw());
  // The panels act on the playhead's frame, which must not run on while a file is being chosen.
  document.addEventListener(
    "pointerdown",
    ({ target }) => root.contains(target) || target.closest(".grading") || bench.loop || bench.playhead.pause(),
  );

  bench.addEventListener("say", ({ detail }) => {
    said = detail;
    clearTimeout(clearing);
    if (detail) clearing = setTimeout(() => bench.say(""), MESSAGE_MS);
    show();
  });
  bench.addEventListener("draw", show);

  function show() {
    const { film, playhead, stage, brush, loop } = bench;
    for (const button of buttons) showButton(button, bench);
    put(root.dataset, { tool: bench.tool, painting: `${bench.painting}` });
    if (document.activeElement !== number) put(number, { value: `${playhead.frame}` });
    const write = (selector, textContent) => put(find(selector), { textContent });
    write("[data-command=play]", playhead.speed ? `Pause${playhead.speed === 1 ? "" : ` ×${playhead.speed}`}` : "Play");
    write(".time", timecode(playhead.times[playhead.frame], film.fps));
    write(".zoom", `${Math.round(stage.view.zoom * devicePixelRatio * 100)}%`);
    write(".diameter", `${brush.diameter} px`);
    put(message, { textContent: said || bench.fault || (loop ? loop.trouble : bench.loaded.error) || "" });
    put(metric, { hidden: !Object.keys(film.scores).length });
    sides.forEach((select, index) => {
      fill(select, film.sides);
      const title = loop ? "A preview compares the source with the present take." : "";
      put(select, { value: bench.sides[index], disabled: Boolean(loop), title });
    });
    const versions = (film.versions[playhead.frame] ?? []).map(({ picture, label }) => [picture, label]);
    fill(brush.inputs.origin, [["", "the source"], ...versions]);
  }
}

/** Sets only what differs, since this runs for every frame played. */
export function put(target, properties) {
  for (const [name, value] of Object.entries(properties)) if (target[name] !== value) target[name] = value;
}

/** Updates a button. A disabled one stays in reach of the keyboard, and says why when pressed. */
export function showButton(button, bench) {
  const command = COMMANDS[button.dataset.command];
  const [reason, keys] = [command.unless?.(bench), keysOf(command)];
  put(button, {
    ariaDisabled: `${Boolean(reason)}`,
    ariaPressed: command.pressed ? `${command.pressed(bench)}` : null,
    title: reason || `${command.detail?.(bench) ?? command.label}${keys && ` (${keys})`}`,
  });
}

export function fill(select, choices) {
  if (select.dataset.choices === JSON.stringify(choices)) return;
  select.dataset.choices = JSON.stringify(choices);
  const chosen = select.value;
  select.replaceChildren(...choices.map(([value, label]) => new Option(label, value, false, `${value}` === chosen)));
}

function timecode(seconds, fps) {
  const whole = Math.floor(seconds + 1e-6);
  const frames = Math.min(Math.round((seconds - whole) * fps), Math.ceil(fps) - 1);
  return `${new Date(whole * 1000).toISOString().slice(11, 19)}:${`${frames}`.padStart(2, "0")}`;
}
