// The Select tool: a click, a box or a brush adds to a region or takes away, and every region shows its outline.

import { clamp } from "../canvas.js";

const SHORTEST_DRAG = 0.01; // of the frame; a shorter one is a click
const SETTLE_MS = 300; // the playhead has come to stay

export class SelectTool {
  followsPointer = true;
  mode = "new"; // or add or subtract
  brushing = false;
  chosen = null; // the number of the region that is being worked on
  #outlines = { frame: -1, byRegion: {} };
  #asked = "";
  #loading = false;
  #following = "";
  #embedding = false;
  #embedded = -1;
  #points = [];

  constructor(bench) {
    this.bench = bench;
  }

  /** The regions of the shot at the playhead. */
  get regions() {
    const { start, stop } = this.bench.shot;
    return this.bench.film.regions.filter(({ frames }) => frames.some((frame) => start <= frame && frame < stop));
  }

  /** Whether a click on this frame would be quick. */
  get ready() {
    return this.#embedded === this.bench.playhead.frame;
  }

  get region() {
    return this.regions.find(({ number }) => number === this.chosen);
  }

  choose(number) {
    Object.assign(this, { chosen: number, mode: "add" });
  }

  /** Sets fields of the chosen region. A color finishes it, so the next click begins another. */
  change(fields) {
    if (fields.color) this.mode = "new";
    return this.region && this.bench.edit({ kind: "region", region: this.chosen, ...fields });
  }

  /** Starts the job that follows this shot's regions, after downloading the model if the user asks. */
  async follow(download = false) {
    const { bench } = this;
    await bench.server.ask("follow", {}, { frame: bench.frame, download }).catch((error) => bench.say(error.message));
    bench.dispatchEvent(new Event("job"));
  }

  /** Call whenever the picture or the project has changed. */
  update() {
    if (this.bench.tool !== "select") return;
    this.#prepareClicks();
    this.#loadOutlines();
  }

  press(event) {
    const { bench } = this;
    const { frame } = bench.playhead;
    if (bench.playhead.speed || bench.loaded.frame !== frame) return;
    if (bench.film.offer && !this.brushing) {
      return bench.say("Download the model for clicks, or select with the brush.");
    }
    const mode = event.altKey ? "subtract" : event.ctrlKey || event.metaKey ? "add" : this.mode;
    const points = this.#points = [];
    return {
      move: (point) => {
        points.splice(this.brushing ? points.length : 1, 1, point.map((at) => Number(clamp(at, 0, 1).toFixed(5))));
      },
      end: async () => {
        const isClick = points.every(([x, y]) => Math.hypot(x - points[0][0], y - points[0][1]) < SHORTEST_DRAG);
        await bench.server.idle(); // the click before may have made the region that this one adds to
        const region = mode === "new" ? null : this.region?.number ?? null;
        const made = (region || mode !== "subtract") && await bench.edit({
          kind: "select",
          frame,
          region,
          points: isClick ? points.slice(0, 1) : points,
          brush: this.brushing ? Math.min(bench.brush.diameter / bench.film.size[0], 2) : null,
          subtract: mode === "subtract",
        });
        if (made && !region) this.choose(bench.film.regions.at(-1).number);
        points.length = 0;
        bench.draw();
      },
    };
  }

  overlay(context, [left, top, width, height], pointer) {
    const { frame, byRegion } = this.#outlines;
    const trace = (polygon) =>
      polygon.forEach(([x, y], n) => context[n ? "lineTo" : "moveTo"](left + x * width, top + y * height));
    const stroke = (color) => {
      for (const [strokeStyle, lineWidth] of [["#000a", 3], [color, 1.25]]) {
        Object.assign(context, { strokeStyle, lineWidth }).stroke();
      }
    };
    context.lineJoin = context.lineCap = "round";
    for (const [number, polygons] of Object.entries(frame === this.bench.loaded.frame ? byRegion : {})) {
      context.beginPath();
      for (const polygon of polygons ?? []) trace([...polygon, polygon[0]]);
      stroke(Number(number) === this.chosen ? "#f59e0b" : "#fffb");
    }
    const [first, last] = [this.#points[0], this.#points.at(-1)];
    const diameter = this.bench.brush.diameter * width / this.bench.film.size[0];
    context.beginPath();
    if (first && this.brushing) {
      trace([...this.#points, last]);
      Object.assign(context, { strokeStyle: "#f59e0b66", lineWidth: diameter }).stroke();
      context.beginPath();
    } else if (first) trace([first, [last[0], first[1]], last, [first[0], last[1]], first]);
    if (pointer && this.brushing) context.arc(...pointer, diameter / 2, 0, 2 * Math.PI);
    stroke("#fff");
  }

  /** Has the server embed the frame, which takes seconds, while the user is still deciding where to click. */
  async #prepareClicks() {
    const { bench } = this;
    const { frame, speed } = bench.playhead;
    if (this.#embedding || this.ready || speed || bench.film.offer) return;
    this.#embedding = true; // one at a time, or they would hold all of the browser's connections
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    if (frame === bench.playhead.frame) {
      await bench.server.get("embedding", { frame }).catch((error) => bench.say(error.message));
      this.#embedded = frame;
    }
    this.#embedding = false;
    bench.draw();
  }

  /** Fetches the outlines. One request is in flight at a time, and the latest wins. */
  async #loadOutlines() {
    const { bench } = this;
    const [frame, { pictures, document, job }] = [bench.loaded.frame ?? bench.frame, bench.film];
    if (this.#loading || this.#asked === `${frame} ${pictures}`) return;
    [this.#loading, this.#asked] = [true, `${frame} ${pictures}`];
    const byRegion = await bench.server.get("outlines", { frame }).then((reply) => reply.json()).catch(() => ({}));
    [this.#loading, this.#outlines] = [false, { frame, byRegion }];
    // Not sooner, since following would take the cores from the clicks.
    const wanted = `${document} ${bench.shotAt(frame).start}`;
    if (Object.values(byRegion).includes(null) && job !== "follow" && wanted !== this.#following) {
      this.#following = wanted;
      this.follow();
    }
    bench.stage.canvas.dataset.outlined = `${frame}:${Object.values(byRegion).filter(Boolean).length}`;
    bench.draw();
  }
}
