// The preview that loops: a few frames of a box, held in memory at several guidances.

export const SWEEP = [0, 0.5, 1, 1.5];

export class Loop {
  frames = null; // [start, stop], once the server has chosen them
  box = null;
  trouble = "";
  #exact = false;
  #names = new Map(); // by guidance: what its pictures are called, if they are rendered
  #pictures = new Map(); // by that name: an ImageData for each frame, once all have arrived
  #source = null;
  #asked = ""; // what a job was last started for, so that one that fails is not started again
  #wanted = null;
  #updating = false;

  constructor(server, around, sweep, onChange) {
    Object.assign(this, { server, around, sweep, onChange });
  }

  /** Has what is missing rendered, and fetches the rest. Call it whenever the project changes. */
  async update(film, guidance) {
    const guidances = [...new Set(this.sweep ? SWEEP : [guidance, 0, 1])];
    this.#wanted = { guidances, wish: `${film.document} ${guidances}` };
    if (this.#updating) return;
    this.#updating = true;
    for (let done = null; this.#wanted && done !== this.#wanted;) await this.#meet(done = this.#wanted);
    this.#updating = false;
  }

  close() {
    this.#wanted = null;
  }

  async #meet({ guidances, wish }) {
    try {
      const answer = await this.server.ask("loop", {}, { frame: this.around, guidances, render: wish !== this.#asked });
      if (answer.submitted) this.#asked = wish;
      if (`${answer.frames} ${answer.box}` !== `${this.frames} ${this.box}`) this.#source = null;
      [this.frames, this.box, this.#exact] = [answer.frames, answer.box, answer.exact];
      this.#names = new Map(guidances.map((each, index) => [each, answer.names[index]]));
      this.#pictures = new Map([...this.#pictures].filter(([name]) => answer.names.includes(name)));
      const stopped = answer.names.includes(null) && !answer.running;
      this.trouble = stopped ? "The preview was not rendered. Close it and open it again." : "";
      this.onChange(answer.submitted);
      await this.#download(wish);
    } catch (error) {
      this.trouble = error.message;
      this.onChange(false);
    }
  }

  /** Whether any guidance can be shown at once. */
  get live() {
    return [0, 1].every((guidance) => this.#pictures.has(this.#names.get(guidance)));
  }

  source(frame) {
    return this.#source?.[frame - this.frames[0]];
  }

  /** Returns the picture, if there is one yet, and how it came about: rendered, blended, or approximate. */
  at(frame, guidance) {
    const held = (guidance) => this.#pictures.get(this.#names.get(guidance))?.[frame - this.frames[0]];
    if (held(guidance)) return { picture: held(guidance), shown: "rendered" };
    if (!this.live) return { shown: "rendering" };
    const isExact = this.#exact && guidance <= 1;
    return { picture: blend(held(0), held(1), guidance), shown: isExact ? "blended" : "approximate" };
  }

  async #download(wish) {
    if (!this.#source && !this.sweep) {
      const pictures = await this.#fetchAll(wish, {});
      if (!pictures) return;
      this.#source = pictures;
      this.onChange(false);
    }
    for (const [guidance, name] of this.#names) {
      if (!name || this.#pictures.has(name)) continue;
      const pictures = await this.#fetchAll(wish, { guidance });
      if (!pictures) return;
      this.#pictures.set(name, pictures);
      this.onChange(false);
    }
  }

  /** Fetches the frames, or returns null if the project changed meanwhile, since they might be of two takes. */
  async #fetchAll(wish, query) {
    const pictures = [];
    for (let frame = this.frames[0]; frame < this.frames[1]; frame += 1) {
      const { bitmap } = await this.server.picture(`loop/${frame}.png`, { around: this.around, ...query });
      if (wish !== this.#wanted?.wish || !bitmap) return null;
      pictures.push(pixelsOf(bitmap));
    }
    return pictures;
  }
}

function pixelsOf(bitmap) {
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  const pixels = context.getImageData(0, 0, bitmap.width, bitmap.height);
  bitmap.close();
  return pixels;
}

function blend(blind, guided, guidance) {
  const [from, to, mixed] = [blind.data, guided.data, new ImageData(blind.width, blind.height)];
  const { data } = mixed;
  for (let index = 0; index < data.length; index += 1) data[index] = from[index] + guidance * (to[index] - from[index]);
  return mixed;
}
