// The brushes. A stroke is sketched here as it is drawn, until the server's picture has it.

import { clamp } from "../canvas.js";

export const BRUSHES = ["paint", "color", "heal", "restore", "erase"];

export class Brush {
  followsPointer = true;
  #sketches = [];

  /** `options` is the element with the brush's controls. */
  constructor(bench, options) {
    this.bench = bench;
    this.inputs = Object.fromEntries([...options.querySelectorAll("[name]")].map((input) => [input.name, input]));
  }

  /** The diameter in the result's pixels. The slider is logarithmic, for fine control of small brushes. */
  get diameter() {
    return Math.round(2 ** this.inputs.size.valueAsNumber);
  }

  resize(steps) {
    this.inputs.size.valueAsNumber += steps * 0.3;
  }

  press(event) {
    const { bench, inputs } = this;
    const { frame, sides } = bench.loaded;
    // Never on a picture that is still that of another frame.
    if (bench.playhead.speed || frame !== bench.playhead.frame) return;
    const [side, protecting] = [sides[0]?.side, bench.tool === "protect"];
    if (!protecting && (bench.tool === "dropper" || event.altKey)) {
      return ["keyframe", "regions"].includes(side) ? this.#sample(sides[0].bitmap) : undefined;
    }
    if (!(protecting ? ["removed", "unprepared"] : ["keyframe"]).includes(side)) return;
    const region = Number(inputs.within.value) || null;
    const [width, height] = bench.film.size;
    const stroke = {
      brush: bench.tool,
      points: [],
      size: Math.min(this.diameter / width, 2),
      softness: inputs.softness.valueAsNumber / 100,
      opacity: inputs.opacity.valueAsNumber / 100,
      color: inputs.color.value.match(/\w\w/g).map((level) => parseInt(level, 16) / 255),
      masked: inputs.masked.checked,
      origin: (bench.tool === "restore" && inputs.origin.value) || null,
    };
    const sketch = { frame, stroke, color: inputs.color.value, saved: false };
    this.#sketches.push(sketch);
    const spacing = Math.max(this.diameter / 16, 0.5);
    return {
      move: ([x, y]) => {
        const last = stroke.points.at(-1);
        if (last && Math.hypot((x - last[0]) * width, (y - last[1]) * height) < spacing) return;
        stroke.points.push([x, y].map((at) => Number(clamp(at, -2, 3).toFixed(5))));
      },
      end: async () => {
        const off = (axis) => (side) => stroke.points.every((at) => side * (at[axis] - 0.5) > 0.5 + stroke.size);
        const missed = [0, 1].some((axis) => [-1, 1].some(off(axis)));
        const edit = protecting
          ? { kind: "protect", frame, points: stroke.points, size: stroke.size, erase: event.altKey }
          : { kind: "stroke", frame, stroke, region };
        const before = bench.film.pictures;
        sketch.saved = !missed && await bench.edit(edit) && before !== bench.film.pictures;
        if (!sketch.saved) this.#sketches = this.#sketches.filter((other) => other !== sketch);
      },
    };
  }

  /** Call when a picture arrives that has every saved stroke in it. */
  settle() {
    this.#sketches = this.#sketches.filter(({ saved }) => !saved);
  }

  overlay(context, [left, top, width, height], pointer) {
    for (const { frame, stroke, color } of this.#sketches) {
      if (frame !== this.bench.loaded.frame) continue;
      const colored = ["paint", "color"].includes(stroke.brush);
      context.save();
      context.beginPath();
      context.rect(left, top, width, height);
      context.clip();
      context.lineCap = context.lineJoin = "round";
      context.lineWidth = stroke.size * width * (1 - stroke.softness / 2);
      context.filter = `blur(${stroke.size * width * stroke.softness * devicePixelRatio / 8}px)`;
      context.strokeStyle = colored ? color : "#fff";
      context.globalAlpha = colored ? stroke.opacity : 0.35;
      if (stroke.brush === "color") context.globalCompositeOperation = "color";
      context.beginPath();
      for (const [x, y] of stroke.points) context.lineTo(left + x * width, top + y * height);
      context.lineTo(left + stroke.points.at(-1)[0] * width + 0.01, top + stroke.points.at(-1)[1] * height);
      context.stroke();
      context.restore();
    }
    if (!pointer || this.bench.tool === "dropper") return;
    for (const [color, extra] of [["#000", 1], ["#fff", 0]]) {
      context.strokeStyle = color;
      context.beginPath();
      context.arc(...pointer, this.diameter * width / this.bench.film.size[0] / 2 + extra, 0, 2 * Math.PI);
      context.stroke();
    }
  }

  #sample(bitmap) {
    const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    return {
      move: (point) => {
        const [x, y] = [bitmap.width, bitmap.height].map((side, axis) =>
          clamp(Math.floor(point[axis] * side), 0, side - 1)
        );
        context.drawImage(bitmap, -x, -y);
        const levels = [...context.getImageData(0, 0, 1, 1).data].slice(0, 3);
        this.inputs.color.value = `#${levels.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
      },
      end: () => {
        const { bench } = this;
        if (bench.tool !== "dropper") return;
        if (bench.lastTool === "select") bench.select.change({ color: this.inputs.color.value });
        bench.setTool(bench.lastTool);
      },
    };
  }
}
