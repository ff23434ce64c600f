// The time slice: the tool that chooses its row, and the strip that shows that row across frames.

import { clamp, onDrag, prepare } from "../canvas.js";
import { drawPanes, layOut } from "./panes.js";

const LONGEST = 96; // frames

export class Slice {
  #down = 0.5;
  #dragging = false;
  #wanted = "";
  #frames = [0, 1];
  #pictures = [];

  constructor(bench, element) {
    this.bench = bench;
    this.canvas = element.querySelector("canvas");
    this.caption = element.querySelector("span");
    const frameAt = (y) => this.#frames[0] + Math.floor(clamp(y / this.canvas.clientHeight, 0, 0.999) * this.#length);
    onDrag(this.canvas, () => ({ move: ([, y]) => bench.seek(frameAt(y)) }));
  }

  get #length() {
    return this.#frames[1] - this.#frames[0];
  }

  press() {
    this.#dragging = true;
    return {
      move: ([, y]) => (this.#down = clamp(y, 0, 1)),
      end: () => {
        this.#dragging = false;
        this.update();
      },
    };
  }

  overlay(context, [, top, , height]) {
    context.fillStyle = "#f59e0b";
    context.fillRect(0, top + this.#down * height, context.canvas.width, 1);
  }

  /** Fetches the slice of the marked frames or else the shot, on a fixed grid, so that stepping seldom needs another. */
  async update() {
    const { film, playhead: { frame }, server, shot } = this.bench;
    const [first, end] = film.marked?.[0] <= frame && frame < film.marked[1] ? film.marked : [shot.start, shot.stop];
    const start = Math.max(Math.min(frame - (frame - first) % LONGEST, end - LONGEST), first);
    const query = { start, stop: Math.min(start + LONGEST, end), down: this.#down };
    const sides = this.bench.shownSides;
    const wanted = JSON.stringify([query, sides, film.job ? film.document : film.pictures]);
    if (this.#dragging || wanted === this.#wanted) return;
    this.#wanted = wanted;
    this.caption.textContent = "Reading the frames…";
    try {
      const loaded = await Promise.all(sides.map((side) => server.picture("slice.png", { side, ...query })));
      if (wanted !== this.#wanted) return;
      [this.#pictures, this.#frames] = [loaded.map(({ bitmap }) => bitmap), [start, query.stop]];
      this.caption.textContent = `Frames ${start} to ${query.stop - 1}, downward. Stripes are flicker.`;
      this.draw();
    } catch (error) {
      this.caption.textContent = error.message;
    }
  }

  /** Draws the slice beneath the picture's own columns, through the same zoom and wipe. */
  draw() {
    const { context, width, height } = prepare(this.canvas);
    const { layout, stage, playhead } = this.bench;
    const [left, , across] = stage.view.rectangle();
    const { panes } = layOut(layout, this.#pictures.length, [width, height], stage.wipe);
    drawPanes(context, layout, panes, this.#pictures.slice(0, panes.length), [left, 0, across, height], () => null);
    context.fillStyle = "#fff";
    context.fillRect(
      0,
      (playhead.frame - this.#frames[0]) / this.#length * height,
      10,
      Math.max(height / this.#length, 2),
    );
  }
}
