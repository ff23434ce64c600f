// The tool that draws the preview's box.

import { clamp } from "../canvas.js";

const SMALLEST = 8; // source pixels on a side; a press that draws less clears the box

export class BoxTool {
  #drawn = null;

  constructor(bench) {
    this.bench = bench;
  }

  press() {
    const { bench } = this;
    let first;
    return {
      move: (point) => {
        const corner = point.map((at, axis) => Math.round(clamp(at, 0, 1) * bench.film.sourceSize[axis]));
        first ??= corner;
        const each = (combine) => corner.map((at, axis) => combine(at, first[axis]));
        this.#drawn = [...each(Math.min), ...each((one, other) => Math.abs(one - other))];
      },
      end: async () => {
        await bench.edit({ kind: "box", box: Math.min(...this.#drawn.slice(2)) < SMALLEST ? null : this.#drawn });
        this.#drawn = null;
        bench.stage.draw();
      },
    };
  }

  overlay(context, rectangle) {
    const { box, sourceSize } = this.bench.film;
    const shown = (this.#drawn ?? box)?.map((length, index) =>
      length * rectangle[2 + index % 2] / sourceSize[index % 2]
    );
    if (!shown) return;
    context.translate(rectangle[0], rectangle[1]);
    context.fillStyle = "#0008";
    context.beginPath();
    context.rect(0, 0, rectangle[2], rectangle[3]);
    context.rect(...shown);
    context.fill("evenodd");
    context.strokeStyle = "#f59e0b";
    context.strokeRect(...shown);
  }
}
