// How much of each frame the keyframes explain.

const WELL_COVERED = 0.8 * 255;
const WEAK = 0.15; // the share of the way from a shot's lowest coverage to its highest that counts as weakest too

export class Coverage {
  all = new Uint8Array(); // by frame, from 0 to 255
  own = new Uint8Array(); // the same for the user's own keyframes alone
  #of = "";
  #weakest = new Map(); // by the frames that were looked at

  constructor(bench) {
    this.bench = bench;
  }

  async update() {
    const { film, server } = this.bench;
    const of = `${film.analyzed} ${film.document}`;
    if (of === this.#of) return;
    this.#of = of;
    const bytes = await server.get("coverage").then((reply) => reply.arrayBuffer()).catch(() => new ArrayBuffer());
    if (of !== this.#of) return;
    const both = new Uint8Array(bytes);
    [this.all, this.own] = [both.subarray(0, both.length / 2), both.subarray(both.length / 2)];
    this.#weakest.clear();
    this.bench.draw();
  }

  /** Returns a shot's weakest stretch as [start, stop], or null. Only the user's own keyframes count, if it has any. */
  weakest({ start, stop }) {
    const key = `${start} ${stop}`;
    if (!this.#weakest.has(key)) {
      const [all, own] = [this.all, this.own].map((strip) => strip.subarray(start, stop));
      this.#weakest.set(key, weakestOf(own.some(Boolean) ? own : all)?.map((frame) => start + frame) ?? null);
    }
    return this.#weakest.get(key);
  }

  /** Returns the label for the tinted picture. */
  label(frame) {
    return this.#describe(
      frame,
      `Magenta: what none explains${this.own[frame] ? ". Blue: what yours do not" : ""}`,
      "",
    );
  }

  /** Returns the tooltip for the timeline's strip. */
  tooltip(frame) {
    return this.#describe(frame, "", ". Double-click to set in and out there");
  }

  #describe(frame, key, offer) {
    const percent = (strip) => `${Math.round(strip[frame] / 2.55)}%`;
    if (frame >= this.all.length) return "Coverage is known once the film has been analyzed";
    if (!this.all[frame]) return "No keyframe adds detail here. Paint or import one, or get an upscaler under Models";
    const [start, stop] = this.weakest(this.bench.shotAt(frame)) ?? [];
    return [
      `The keyframes explain ${percent(this.all)}${this.own[frame] ? `, and your own ${percent(this.own)}` : ""}`,
      key,
      stop && `This shot is weakest from frame ${start} to ${stop - 1}${offer}`,
    ].filter(Boolean).join("\n");
  }
}

function weakestOf(strip) {
  const sorted = strip.toSorted();
  const [lowest, highest] = [sorted[0], sorted.at(-1)];
  if (!highest || lowest > WELL_COVERED) return null;
  const isWeak = (value) => value <= lowest + WEAK * (highest - lowest);
  let [start, stop] = Array(2).fill(strip.indexOf(lowest));
  while (isWeak(strip[start - 1])) start -= 1;
  while (isWeak(strip[stop])) stop += 1;
  return [start, stop];
}
