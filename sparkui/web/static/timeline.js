// Draws the film's shots, keyframes and rendered stretches, and scrubs.

import { onDrag, prepare } from "./canvas.js";

const MARGIN = 12;
const SHOTS = { top: 16, height: 26 };
const KEYFRAMES = { middle: 55, radius: 6 };
const RENDERED = { top: 68, height: 5 };
const HOLLOW = ["picked", "derived"];

export class Timeline {
  #film = null;
  #frame = 0;

  constructor(canvas, seek) {
    this.canvas = canvas;
    new ResizeObserver(() => this.draw(this.#film, this.#frame)).observe(canvas);
    onDrag(canvas, () => (event) => this.#film && seek(this.#frameAt(event)));
  }

  draw(film, frame) {
    [this.#film, this.#frame] = [film, frame];
    const { context, height } = prepare(this.canvas);
    if (!film) return;
    const style = getComputedStyle(this.canvas);
    const use = (name) => (context.fillStyle = context.strokeStyle = style.getPropertyValue(`--${name}`));
    const band = (start, stop, { top, height }, gap = 0) =>
      context.fillRect(this.#x(start), top, Math.max(this.#x(stop) - this.#x(start) - gap, 1), height);

    const edges = [0, ...film.cuts, film.frames];
    context.font = "11px system-ui, sans-serif";
    edges.slice(1).forEach((stop, shot) => {
      use("shot");
      band(edges[shot], stop, SHOTS, 2);
      if (this.#x(stop) - this.#x(edges[shot]) < 56) return;
      use("writing");
      context.fillText(edges[shot], this.#x(edges[shot]), SHOTS.top - 4);
      context.fillText(`shot ${shot + 1}`, this.#x(edges[shot]) + 6, SHOTS.top + 17);
    });
    for (const [name, runs] of [["shot", [[0, film.frames]]], ["stale", film.stale], ["rendered", film.rendered]]) {
      use(name);
      for (const [start, stop] of runs) band(start, stop, RENDERED);
    }
    for (const [at, state] of film.keyframes) {
      use(state);
      diamond(context, this.#x(at + 0.5), HOLLOW.includes(state));
    }
    use("playhead");
    context.fillRect(this.#x(frame + 0.5) - 1, SHOTS.top, 2, height - SHOTS.top);
  }

  #x(frame) {
    return MARGIN + (frame / this.#film.frames) * (this.canvas.clientWidth - 2 * MARGIN);
  }

  /** A press on a marker lands on its keyframe, however many frames share that pixel. */
  #frameAt({ offsetX: x, offsetY: y }) {
    const distance = ([frame]) => Math.hypot(this.#x(frame + 0.5) - x, KEYFRAMES.middle - y);
    const [marker] = this.#film.keyframes
      .filter((keyframe) => distance(keyframe) <= KEYFRAMES.radius + 1)
      .sort((one, other) => distance(one) - distance(other));
    return marker?.[0] ?? Math.floor((x - MARGIN) / (this.#x(1) - MARGIN));
  }
}

function diamond(context, x, hollow) {
  const { middle, radius } = KEYFRAMES;
  context.beginPath();
  for (const [across, down] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) {
    context.lineTo(x + across * radius, middle + down * radius);
  }
  context.closePath();
  if (hollow) context.stroke();
  else context.fill();
}
