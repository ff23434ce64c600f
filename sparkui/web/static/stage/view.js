// One zoom and pan, shared by every pane that shows the picture.

import { clamp } from "../canvas.js";

const MOST_ZOOM = 32;

export class View {
  size = [1, 1]; // of the result, in whose pixels the view is measured
  pane = [1, 1];
  #zoom = null; // null fits the picture to its pane
  #center = [0.5, 0.5]; // the point of the picture at the middle of the pane, from 0 to 1

  get fitted() {
    return this.#zoom === null;
  }

  get zoom() {
    return this.#zoom ?? this.#fitting();
  }

  fit() {
    [this.#zoom, this.#center] = [null, [0.5, 0.5]];
  }

  actual() {
    this.#zoom = 1 / devicePixelRatio;
  }

  /** Returns the picture's left, top, width and height in its pane. */
  rectangle() {
    const extent = this.size.map((length) => length * this.zoom);
    return [...extent.map((length, axis) => snap(this.pane[axis] / 2 - this.#center[axis] * length)), ...extent];
  }

  /** Converts a point of any pane to shares of the picture's width and height. */
  toPicture(point) {
    const rectangle = this.rectangle();
    return point.map((at, axis) => (at - rectangle[axis]) / rectangle[axis + 2]);
  }

  pan(distances) {
    if (this.fitted) return;
    this.#center = this.#center.map((at, axis) => clamp(at - distances[axis] / this.size[axis] / this.zoom, 0, 1));
  }

  /** Zooms in by `factor`, keeping the picture where it is under `point`. */
  magnify(factor, point) {
    const before = this.zoom;
    const zoom = Math.min(before * factor, MOST_ZOOM);
    if (zoom < before && zoom <= this.#fitting()) return this.fit();
    this.#zoom = zoom;
    this.pan(point.map((at, axis) => (at - this.pane[axis] / 2) * (1 - zoom / before)));
  }

  #fitting() {
    return Math.min(...this.pane.map((length, axis) => length / this.size[axis]));
  }
}

/** Rounds to a whole pixel of the screen, so that 1:1 is not resampled. */
export function snap(at) {
  return Math.round(at * devicePixelRatio) / devicePixelRatio;
}
