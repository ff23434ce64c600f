// The frame being looked at, and the ways to move it. It knows nothing of the page.

const REST_MS = 150;

export class Playhead {
  frame = 0;
  playing = false;
  film = null;
  #resting;
  #animation;

  /** `onMove` is called at every change, and `onRest` once the changes stop. */
  constructor(onMove, onRest) {
    this.onMove = onMove;
    this.onRest = onRest;
  }

  seek(frame) {
    cancelAnimationFrame(this.#animation);
    clearTimeout(this.#resting);
    this.playing = false;
    if (Number.isFinite(frame)) this.frame = Math.min(Math.max(Math.round(frame), 0), this.film.frames - 1);
    this.onMove();
    this.#resting = setTimeout(this.onRest, REST_MS);
  }

  back = () => this.seek(this.frame - 1);
  forward = () => this.seek(this.frame + 1);
  first = () => this.seek(0);
  last = () => this.seek(this.film.frames - 1);
  previousKeyframe = () => this.seek(this.film.keyframes.findLast(([frame]) => frame < this.frame)?.[0]);
  nextKeyframe = () => this.seek(this.film.keyframes.find(([frame]) => frame > this.frame)?.[0]);

  /** Loops by the clock, so frames that cannot be fetched in time are skipped. */
  play() {
    if (this.playing) return this.seek(this.frame);
    clearTimeout(this.#resting);
    this.playing = true;
    const [start, began] = [this.frame, performance.now()];
    const advance = () => {
      const frame = (start + Math.floor(((performance.now() - began) / 1000) * this.film.fps)) % this.film.frames;
      if (frame !== this.frame) {
        this.frame = frame;
        this.onMove();
      }
      this.#animation = requestAnimationFrame(advance);
    };
    advance();
  }
}
