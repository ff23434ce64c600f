// The grade being worked on: the film's, or that of the shot at the playhead. It is also the tool that picks gray.

import { clamp } from "../canvas.js";

export class Grader {
  scope = "film"; // or "shot"
  clipping = false;
  copied = null;
  neutral = null; // the grade that changes nothing
  #draft = null; // the grade while a slider is held, and until that is saved

  constructor(bench) {
    this.bench = bench;
  }

  get grade() {
    const { film, shot } = this.bench;
    return this.#draft ??
      (this.scope === "film" ? film.grade : shot.grade ?? { ...this.neutral, auto: film.grade.auto });
  }

  /** What the server needs to know, beyond the project, to show the result. */
  get query() {
    const { film, shot } = this.bench;
    const draft = this.scope === "film" ? [shot.grade, this.#draft] : [this.#draft, film.grade];
    return { ...this.#draft && { draft: JSON.stringify(draft) }, ...this.clipping && { clipped: true } };
  }

  /** Shows changes without saving them. The server grades the picture, as it does for the export. */
  try(changes) {
    this.#draft = { ...this.grade, ...changes };
    this.bench.showResult();
    this.bench.refresh("jpeg");
  }

  change(changes) {
    return this.save({ ...this.grade, ...changes });
  }

  async save(grade, scope = this.scope) {
    const [{ bench }, draft] = [this, this.#draft];
    bench.showResult();
    await bench.edit({ kind: "grade", frame: bench.frame, scope, grade });
    if (this.#draft !== draft) return; // a slider has been moved again meanwhile
    this.#draft = null;
    bench.refresh("png");
  }

  async load(file) {
    try {
      const sending = await this.bench.server.get("luts", { name: file.name }, { method: "POST", body: file });
      const { error, ...lut } = await sending.json();
      if (error) this.bench.say(error);
      else await this.change({ lut });
    } catch (error) {
      this.bench.say(error.message);
    }
  }

  press() {
    const { bench } = this;
    let point;
    return {
      move: (at) => (point = at.map((share) => clamp(share, 0, 1))),
      end: async () => {
        await bench.edit({ kind: "gray", frame: bench.frame, scope: this.scope, point });
        bench.setTool("look");
        bench.showResult();
      },
    };
  }
}
