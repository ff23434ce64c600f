// Each side's scores against the ground truth, frame by frame.

export class Scores {
  metric = 0; // which of PSNR, SSIM, flicker, LPIPS and DISTS the timeline plots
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
    const [psnr, ssim, flicker, lpips, dists] = this.#bySide.get(side)?.frames[frame] ?? [];
    if (psnr === undefined) return "";
    const steadiness = flicker === null ? "" : ` · flicker ${flicker.toFixed(2)}`;
    const distances = lpips === null ? "" : `\nLPIPS ${lpips.toFixed(3)} · DISTS ${dists.toFixed(3)}`;
    return `\n${psnr.toFixed(2)} dB · SSIM ${ssim.toFixed(3)}${steadiness}${distances}`;
  }

  /** Returns, for each side in view that has scores, a function from a frame to its value. */
  curves() {
    const scored = this.bench.shownSides.map((side) => this.#bySide.get(side)).filter(Boolean);
    return scored.map(({ frames }) => (frame) => frames[frame]?.[this.metric]);
  }
}
