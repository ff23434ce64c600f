// The panel beside the picture that lists a shot's regions, and names and colors the chosen one.

import { fill, put } from "../controls.js";

export function connectRegions(bench, root) {
  const { select, brush } = bench;
  const panel = root.querySelector(".regions");
  const find = (selector) => panel.querySelector(selector);
  const [name, color, guidance, size] = ["name", "color", "guidance", "size"].map((each) => find(`[name=${each}]`));

  const onChange = (input, fields) =>
    input.addEventListener("change", () => {
      if (input.reportValidity()) select.change(fields());
      root.focus();
    });
  onChange(name, () => ({ name: name.value }));
  onChange(color, () => ({ color: color.value }));
  onChange(guidance, () => ({ guidance: guidance.value === "" ? null : guidance.valueAsNumber }));
  size.addEventListener("input", () => (brush.inputs.size.value = size.value));

  bench.addEventListener("draw", () => {
    const { film } = bench;
    const { regions, region } = select;
    fill(brush.inputs.within, [["", "Anywhere"], ...regions.map(({ number, name }) => [number, `In ${name}`])]);
    if (bench.tool !== "select") return;
    const rows = regions.map(({ number, name, color }) => [number, name, color, region?.number === number]);
    fillButtons(find(".list"), "chooseRegion", rows);
    fillButtons(
      find(".swatches"),
      "colorRegion",
      film.swatches.map((each) => [each, "", each, region?.color === each]),
    );
    put(find("[data-command=getModel]"), { hidden: !film.offer, textContent: film.offer ?? "" });
    put(find("small"), { textContent: hint(bench) });
    put(find("fieldset"), { disabled: !region });
    put(size, { disabled: !select.brushing, value: brush.inputs.size.value });
    const values = [[name, region?.name], [color, region?.color ?? "#808080"], [guidance, region?.guidance]];
    for (const [input, value] of values) if (input !== document.activeElement) put(input, { value: `${value ?? ""}` });
  });
}

function hint({ select, film }) {
  if (select.brushing) return "Paint over the area. Alt takes away.";
  if (film.offer) return "Clicks need a model. The brush works without.";
  return select.ready ? "Click an object, or drag a box. Alt takes away." : "Reading this frame…";
}

/** Gives an element a button for each row of an argument, a label, a color, and whether it is pressed. */
function fillButtons(element, command, rows) {
  if (element.dataset.rows === JSON.stringify(rows)) return;
  element.dataset.rows = JSON.stringify(rows);
  element.replaceChildren(...rows.map(([argument, label, color, pressed]) => {
    const button = document.createElement("button");
    Object.assign(button, { textContent: label, ariaLabel: label || `Swatch ${color}`, ariaPressed: `${pressed}` });
    Object.assign(button.dataset, { command, argument });
    button.style.setProperty("--chip", color ?? "transparent");
    return button;
  }));
}
