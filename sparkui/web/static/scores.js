// Each side's scores against the ground truth, frame by frame.

export class Scores {
  metric = 0; // which of PSNR, SSIM and flicker the timeline plots
  #bySide = new Map();

  constructor(bench) {
    this.bench = bench;
  }

  async update() {
    const { film, server } = this.bench;
    this.#bySide = new Map([...this.#bySide].filter(([side, { name }]) => film.scores[side] === name));
    for (const [side, name] of Object.entries(film.scores)) {
      if (this.#bySide.has(side)) continue;
      const entry = { name, frames: [] };
      this.#bySide.set(side, entry);
      entry.frames = await server.ask("scores", { side }).catch(() => []);
      this.bench.draw();
    }
  }

  describe(side, frame) {
    const [psnr, ssim, flicker] = this.#bySide.get(side)?.frames[frame] ?? [];
    if (psnr === undefined) return "";
    return `\n${psnr.toFixed(2)} dB · SSIM ${ssim.toFixed(3)}${
      flicker === null ? "" : ` · flicker ${flicker.toFixed(2)}`
    }`;
  }

  /** Returns, for each side in view that has scores, a function from a frame to its value. */
  curves() {
    const scored = this.bench.shownSides.map((side) => this.#bySide.get(side)).filter(Boolean);
    return scored.map(({ frames }) => (frame) => frames[frame]?.[this.metric]);
  }
}
