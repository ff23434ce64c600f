// Draws source and result on one canvas, through one zoom and pan.

import { onDrag, prepare } from "./canvas.js";

const LABELS = { result: "Result", keyframe: "Keyframe", stale: "Stale result" };
const GRIP = 12; // how near the wipe's line a press takes hold of it
const MOST_ZOOM = 32;

export class Stage {
  #loaded = {};
  #size = [1, 1]; // of the result, in whose pixels the view is measured
  #mode = "wipe";
  #wipe = 0.5;
  #zoom = null; // null fits the picture to its pane
  #center = [0.5, 0.5]; // the point of the picture at the middle of the pane, from 0 to 1

  constructor(element) {
    this.element = element;
    this.canvas = element.querySelector("canvas");
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
    onDrag(this.canvas, (event) => this.#beginDrag(event));
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  show(loaded) {
    this.#loaded.source?.close();
    this.#loaded.result?.close();
    this.#loaded = loaded;
    this.#draw();
    Object.assign(this.canvas.dataset, { frame: loaded.frame, kind: loaded.kind, shown: loaded.shown ?? "" });
  }

  setSize(size) {
    this.#size = size;
  }

  setMode(mode) {
    this.#mode = mode;
    this.#draw();
  }

  fit() {
    [this.#zoom, this.#center] = [null, [0.5, 0.5]];
    this.#draw();
  }

  actual() {
    this.#zoom = 1 / devicePixelRatio;
    this.#draw();
  }

  #pane() {
    const { width, height } = this.canvas.getBoundingClientRect();
    return [this.#mode === "pair" ? width / 2 : width, height];
  }

  #fittingZoom() {
    return Math.min(...this.#pane().map((length, axis) => length / this.#size[axis]));
  }

  /** The picture's size on the screen. */
  #extent() {
    return this.#size.map((length) => length * (this.#zoom ?? this.#fittingZoom()));
  }

  #pan(distances) {
    const extent = this.#extent();
    this.#center = this.#center.map((at, axis) => Math.min(Math.max(at - distances[axis] / extent[axis], 0), 1));
  }

  #beginDrag({ offsetX, offsetY }) {
    const [width] = this.#pane();
    const wiping = this.#mode === "wipe" && (!this.#zoom || Math.abs(offsetX - this.#wipe * width) < GRIP);
    let last = [offsetX, offsetY];
    return ({ offsetX: x, offsetY: y }) => {
      if (wiping) this.#wipe = Math.min(Math.max(x / width, 0), 1);
      else if (this.#zoom) this.#pan([x - last[0], y - last[1]]);
      last = [x, y];
      this.#draw();
    };
  }

  #wheel(event) {
    event.preventDefault();
    const [pane, before] = [this.#pane(), this.#zoom ?? this.#fittingZoom()];
    const zoom = Math.min(before * Math.exp(-event.deltaY / 400), MOST_ZOOM);
    if (zoom < before && zoom <= this.#fittingZoom()) return this.fit();
    this.#zoom = zoom;
    // The point under the pointer stays where it is.
    const pointer = [event.offsetX % pane[0], event.offsetY];
    this.#pan(pointer.map((at, axis) => (at - pane[axis] / 2) * (1 - zoom / before)));
    this.#draw();
  }

  #draw() {
    const { context, width, height } = prepare(this.canvas);
    const { source, result, shown, error } = this.#loaded;
    const [pane, extent] = [this.#pane(), this.#extent()];
    const snap = (at) => Math.round(at * devicePixelRatio) / devicePixelRatio; // or 1:1 would be resampled
    const [left, top] = extent.map((length, axis) => snap(pane[axis] / 2 - this.#center[axis] * length));
    const split = snap({ source: 1, result: 0, pair: 0.5, wipe: result ? this.#wipe : 1 }[this.#mode] * width);

    const paint = (picture, from, to, shift) => {
      if (!picture) return;
      context.save();
      context.beginPath();
      context.rect(from, 0, to - from, height);
      context.clip();
      context.imageSmoothingQuality = "high";
      context.drawImage(picture, left + shift, top, ...extent);
      context.restore();
    };
    paint(source, 0, split, 0);
    paint(result, split, width, this.#mode === "pair" ? split : 0);
    if (source && split > 0 && split < width - 1) {
      context.fillStyle = this.#mode === "pair" ? "#000" : "#fff";
      context.fillRect(split - 1, 0, 2, height);
    }

    const say = (selector, words) => (this.element.querySelector(selector).textContent = words || "");
    say(".left", source && this.#mode !== "result" && "Source");
    say(".right", source && this.#mode !== "source" && (LABELS[shown] ?? "Not rendered yet"));
    say(".message", error);
  }
}
