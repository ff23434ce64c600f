// How much of each frame the keyframes explain.

export class Coverage {
  all = new Uint8Array(); // by frame, from 0 to 255
  own = new Uint8Array(); // the same for the user's own keyframes alone
  #of = "";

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
    this.bench.draw();
  }

  describe(frame) {
    const percent = (strip) => `${Math.round(strip[frame] / 2.55)}%`;
    if (frame >= this.all.length) return "Coverage is known once the film has been analyzed";
    return `The keyframes explain ${percent(this.all)}${this.own[frame] ? `, and your own ${percent(this.own)}` : ""}`;
  }
}
