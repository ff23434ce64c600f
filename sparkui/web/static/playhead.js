// The frame being looked at, and the clock that moves it. It knows nothing of the page.

import { clamp } from "./canvas.js";

const REST_MS = 150;
const FASTEST = 8;

export class Playhead {
  frame = 0;
  speed = 0; // times real time: 0 when paused, negative in reverse
  looping = true;
  range = null; // the [start, stop] to play within, or null for all
  sound = null; // an audio element to play along, whose clock is then followed
  #seconds = 0;
  #tickedAt = 0;
  #resting;
  #animation;

  /** `times` has each frame's seconds. `onMove` is called at every change, and `onRest` once the changes stop. */
  constructor(times, fps, onMove, onRest) {
    Object.assign(this, { times, fps, onMove, onRest });
  }

  seek(frame) {
    this.#halt();
    if (Number.isFinite(frame)) this.frame = clamp(Math.round(frame), 0, this.times.length - 1);
    this.onMove();
    this.#resting = setTimeout(this.onRest, REST_MS);
  }

  pause() {
    if (this.speed) this.seek(this.frame);
  }

  /** Plays in a direction. Doing so again in the same direction doubles the speed. */
  shuttle(direction) {
    this.play(Math.sign(this.speed) === direction ? clamp(2 * this.speed, -FASTEST, FASTEST) : direction);
  }

  play(speed = 1) {
    this.#halt();
    const [start, stop] = this.#range();
    const atEnd = this.frame === (speed > 0 ? stop - 1 : start);
    if (this.frame < start || this.frame >= stop || atEnd) this.frame = speed > 0 ? start : stop - 1;
    this.speed = speed;
    this.#jump((this.#time(this.frame) + (speed < 0 ? this.#time(this.frame + 1) : this.#time(this.frame))) / 2);
    this.#tickedAt = performance.now();
    const animate = () => {
      this.#animation = requestAnimationFrame(animate);
      this.tick();
    };
    this.#animation = requestAnimationFrame(animate);
    this.onMove();
  }

  /** Catches up with the clock, if it is playing. It does so by itself at every animation frame. */
  tick() {
    const before = this.#tickedAt;
    this.#tickedAt = performance.now();
    if (this.speed) this.#advance((this.#tickedAt - before) / 1000);
  }

  /** Returns the frames that will be shown after this one. */
  upcoming(count) {
    const [start, stop] = this.#range();
    const frames = Array.from({ length: count }, (_, index) => this.frame + (index + 1) * this.speed);
    const wrapped = (frame) => start + (((frame - start) % (stop - start)) + (stop - start)) % (stop - start);
    return [...new Set(this.looping ? frames.map(wrapped) : frames.filter((frame) => frame === wrapped(frame)))];
  }

  #advance(elapsed) {
    const [start, stop] = this.#range();
    const { sound } = this;
    const heard = sound && !sound.paused && !sound.seeking && sound.readyState > 2;
    this.#seconds = heard ? sound.currentTime : this.#seconds + elapsed * this.speed;
    const [first, end] = [this.#time(start), this.#time(stop)];
    if (this.speed > 0 ? this.#seconds >= end : this.#seconds < first) {
      if (!this.looping) return this.seek(this.speed > 0 ? stop - 1 : start);
      this.#jump(this.speed > 0 ? first : end);
    }
    // At speed, only the frames that `upcoming` named are stopped on.
    const frame = clamp(this.#frameAt(this.#seconds), start, stop - 1);
    const step = Math.trunc((frame - this.frame) / this.speed) * this.speed;
    if (!step) return;
    this.frame += step;
    this.onMove();
  }

  #jump(seconds) {
    this.#seconds = seconds;
    if (!this.sound || this.speed !== 1 || seconds >= this.sound.duration) return;
    this.sound.currentTime = seconds;
    this.sound.play().catch(() => {}); // a pause may come before it starts
  }

  #halt() {
    cancelAnimationFrame(this.#animation);
    clearTimeout(this.#resting);
    this.speed = 0;
    this.sound?.pause();
  }

  #range() {
    return this.range ?? [0, this.times.length];
  }

  #time(frame) {
    return this.times[frame] ?? this.times.at(-1) + 1 / this.fps;
  }

  #frameAt(seconds) {
    let [low, high] = [0, this.times.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.times[middle] <= seconds) low = middle;
      else high = middle;
    }
    return low;
  }
}
