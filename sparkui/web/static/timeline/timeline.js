// The timeline: scrubbing, zooming and scrolling, and dragging cuts.

import { clamp, onDrag, pointOf, prepare } from "../canvas.js";
import { Filmstrip } from "./filmstrip.js";
import * as lanes from "./lanes.js";
import { Span } from "./span.js";

const { LANES } = lanes;
const GRIP = 7;
const MARKERS = {
  picked: "a keyframe that has not been upscaled",
  restored: "an upscaled keyframe",
  imported: "a picture of your own",
  painted: "painted",
  derived: "an automatic keyframe that fills a gap",
};

export class Timeline {
  #moving = null; // a cut that is being dragged: {frame, to}
  #asked = false;

  constructor(bench, canvas) {
    Object.assign(this, { bench, canvas, span: new Span(bench.film.frames) });
    this.newFilmstrip();
    new ResizeObserver(() => this.redraw()).observe(canvas);
    onDrag(canvas, (point) => this.#press(point));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("pointermove", (event) => event.buttons || this.#hover(pointOf(event)));
    canvas.addEventListener("dblclick", (event) => this.#doubleClick(pointOf(event)));
  }

  newFilmstrip() {
    this.filmstrip = new Filmstrip(this.bench.server, () => this.redraw());
  }

  magnify(factor) {
    this.span.magnify(factor, this.bench.playhead.frame + 0.5);
    this.span.reveal(this.bench.playhead.frame);
    this.redraw();
  }

  /** Schedules a drawing: one for each frame of the screen, however often it is asked for. */
  redraw() {
    if (!this.#asked) requestAnimationFrame(() => this.#draw());
    this.#asked = true;
  }

  #draw() {
    this.#asked = false;
    const { context, width } = prepare(this.canvas);
    const { span, bench: { film, playhead, scores, coverage } } = this;
    const style = getComputedStyle(this.canvas);
    const use = (name) => (context.fillStyle = context.strokeStyle = style.getPropertyValue(`--${name}`));
    const pen = { context, span, use };
    span.width = width;
    lanes.fitLanes(this.canvas.clientHeight);
    context.font = "11px system-ui, sans-serif";
    this.filmstrip.draw(context, span, LANES.filmstrip, film);
    lanes.drawCurves(pen, scores.curves());
    use("shade");
    for (const run of film.marked ? [[0, film.marked[0]], [film.marked[1], film.frames]] : []) {
      lanes.band(pen, ...run, LANES.filmstrip);
    }
    lanes.drawRuler(pen, film.marked);
    lanes.drawShots(pen, this.#shots());
    lanes.drawKeyframes(pen, film.keyframes);
    lanes.drawCoverage(pen, coverage);
    const weakest = coverage.weakest(this.bench.shot);
    lanes.drawWeakest(pen, weakest);
    lanes.drawRendered(pen, film);
    lanes.drawTrim(pen, film.kept);
    lanes.drawScrollbar(pen);
    use("playhead");
    context.fillRect(span.x(playhead.frame + 0.5) - 1, 0, 2, LANES.rendered.top + LANES.rendered.height);
    Object.assign(this.canvas.dataset, { start: Math.floor(span.start), stop: Math.ceil(span.stop), weakest });
    Object.assign(this.canvas, { ariaValueMax: film.frames - 1, ariaValueNow: playhead.frame });
  }

  #shots() {
    const { shots } = this.bench.film;
    const moved = (frame) => frame === this.#moving?.frame ? this.#moving.to : frame;
    return this.#moving ? shots.map((shot) => ({ ...shot, start: moved(shot.start), stop: moved(shot.stop) })) : shots;
  }

  #press(point) {
    const { bench, span } = this;
    const [cut, marker] = [this.#cutAt(point), this.#markerAt(point)];
    if (cut) return this.#dragCut(cut, point[0]);
    if (within(LANES.scrollbar, point) && span.length < span.frames) return this.#dragThumb(point[0]);
    // A press on a marker lands on its keyframe, however many frames share that pixel.
    return { move: ([x]) => bench.seek(marker && Math.abs(x - point[0]) < 3 ? marker[0] : this.#frameAt(x)) };
  }

  #doubleClick(point) {
    const { bench } = this;
    const [cut, frame] = [this.#cutAt(point), this.#frameAt(point[0])];
    if (within(LANES.shots, point)) bench.edit(cut ? { kind: "removeCut", frame: cut } : { kind: "addCut", frame });
    const weakest = within(LANES.coverage, point) && bench.coverage.weakest(bench.shotAt(frame));
    if (weakest) bench.edit({ kind: "mark", frames: weakest });
  }

  /** Drags a cut. The viewer follows, showing the first frame of the later shot. */
  #dragCut(frame, from) {
    const { bench } = this;
    const [before, after] = [frame - 1, frame].map((at) => bench.shotAt(at));
    const moving = this.#moving = { frame, to: frame };
    return {
      move: ([x]) => {
        moving.to = clamp(frame + Math.round((x - from) / this.span.pixels), before.start + 1, after.stop - 1);
        bench.seek(moving.to);
      },
      end: async () => {
        if (moving.to !== frame) await bench.edit({ kind: "moveCut", ...moving });
        this.#moving = null;
        this.redraw();
      },
    };
  }

  #dragThumb(from) {
    const { span } = this;
    const [left, width] = lanes.thumb(span);
    const grip = from >= left && from <= left + width ? from - left : width / 2;
    return {
      move: ([x]) => {
        span.scroll((x - grip) / (span.width - width) * (span.frames - span.length) - span.start);
        this.redraw();
      },
    };
  }

  #wheel(event) {
    event.preventDefault();
    const { span } = this;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways) span.scroll((event.deltaX || event.deltaY) / span.pixels);
    else span.magnify(Math.exp(-event.deltaY / 300), span.at(event.offsetX));
    this.redraw();
  }

  #hover(point) {
    const [cut, marker] = [this.#cutAt(point), this.#markerAt(point)];
    const inside = (runs) =>
      runs.some(([start, stop]) => start <= this.span.at(point[0]) && this.span.at(point[0]) < stop);
    const { rendered, stale } = this.bench.film;
    const state = inside(rendered)
      ? "Rendered"
      : inside(stale)
      ? "Rendered before your last change"
      : "Not rendered yet";
    this.canvas.style.cursor = cut ? "col-resize" : "";
    this.canvas.title = (cut && `Cut at frame ${cut}. Drag to move it, or double-click to remove it.`) ||
      (marker && `Frame ${marker[0]}: ${MARKERS[marker[1]]}`) ||
      (within(LANES.shots, point) && "Double-click to add a cut") ||
      (within(LANES.coverage, point) && this.bench.coverage.tooltip(this.#frameAt(point[0]))) ||
      (within(LANES.rendered, point) && state) || "";
  }

  #frameAt(x) {
    return Math.floor(this.span.at(clamp(x, 0, this.span.width - 0.01)));
  }

  #cutAt(point) {
    const cuts = within(LANES.shots, point) ? this.bench.film.shots.slice(1).map(({ start }) => start) : [];
    return nearest(cuts, (cut) => Math.abs(this.span.x(cut) - point[0]));
  }

  #markerAt(point) {
    const keyframes = within(LANES.keyframes, point) ? this.bench.film.keyframes : [];
    return nearest(keyframes, ([frame]) => Math.abs(this.span.x(frame + 0.5) - point[0]));
  }
}

function within({ top, height }, [, y]) {
  return y >= top - 1 && y <= top + height + 1;
}

function nearest(things, distance) {
  return things.filter((thing) => distance(thing) <= GRIP).sort((one, other) => distance(one) - distance(other))[0];
}
