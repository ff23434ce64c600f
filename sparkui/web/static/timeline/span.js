// The stretch of the film that the timeline shows. Its ends may lie between frames.

import { clamp } from "../canvas.js";

const FEWEST = 16; // frames

export class Span {
  start = 0;
  width = 1;

  constructor(frames) {
    this.frames = this.length = frames;
  }

  get stop() {
    return this.start + this.length;
  }

  /** The width of one frame, in pixels. */
  get pixels() {
    return this.width / this.length;
  }

  x(frame) {
    return (frame - this.start) * this.pixels;
  }

  at(x) {
    return this.start + x / this.pixels;
  }

  scroll(frames) {
    this.start = clamp(this.start + frames, 0, this.frames - this.length);
  }

  /** Zooms in by `factor`, keeping `frame` where it is. */
  magnify(factor, frame) {
    const before = this.length;
    this.length = clamp(before / factor, Math.min(FEWEST, this.frames), this.frames);
    this.scroll((frame - this.start) * (1 - this.length / before));
  }

  reveal(frame) {
    if (frame + 1 <= this.start || frame >= this.stop) this.scroll(frame - this.start - this.length / 8);
  }
}
