// The row of thumbnails. Only those in view are fetched, and the latest few hundred are kept.

const MOST_KEPT = 600;
const MOST_IN_FLIGHT = 2;

export class Filmstrip {
  #kept = new Map(); // by frame: a bitmap, or null while it loads or if it cannot be read
  #wanted = [];
  #inFlight = 0;

  constructor(server, onLoaded) {
    Object.assign(this, { server, onLoaded });
  }

  draw(context, span, { top, height }, { size, shots }) {
    // Tiles start on multiples of a power of two, so that zooming reuses their pictures, and afresh at a cut.
    const step = 2 ** Math.max(Math.round(Math.log2(height * size[0] / size[1] / span.pixels)), 0);
    const first = span.start - span.start % step;
    const grid = Array.from(
      { length: Math.ceil((span.stop - first) / step) },
      (_, tile) => Math.round(first) + tile * step,
    );
    const cuts = shots.filter(({ start, stop }) => stop - start > step && start > first && start < span.stop);
    const starts = [...new Set([...grid, ...cuts.map(({ start }) => start)])].sort((one, other) => one - other);
    this.#wanted = starts.filter((frame) => !this.#kept.has(frame));
    starts.forEach((frame, index) => {
      const bitmap = this.#kept.get(frame) ?? this.#wider(frame, step);
      if (!bitmap) return;
      const across = (Math.min(starts[index + 1] ?? frame + step, span.frames) - frame) * span.pixels;
      const scale = Math.max(across / bitmap.width, height / bitmap.height);
      const cut = [across / scale, height / scale];
      const from = [(bitmap.width - cut[0]) / 2, (bitmap.height - cut[1]) / 2];
      context.drawImage(bitmap, ...from, ...cut, span.x(frame), top, across - 1, height);
    });
    this.#load();
  }

  /** Returns the thumbnail of the wider tile that a tile was part of, to show until its own arrives. */
  #wider(frame, step) {
    for (let wider = step; wider <= 8 * step; wider *= 2) {
      const bitmap = this.#kept.get(frame - frame % wider);
      if (bitmap) return bitmap;
    }
  }

  #load() {
    while (this.#inFlight < MOST_IN_FLIGHT && this.#wanted.length) {
      const frame = this.#wanted.shift();
      this.#kept.set(frame, null);
      this.#inFlight += 1;
      this.server.picture(`thumbnails/${frame}.jpeg`).catch(() => ({ bitmap: null })).then(({ bitmap }) => {
        this.#inFlight -= 1;
        this.#kept.set(frame, bitmap);
        for (const old of [...this.#kept.keys()].slice(0, -MOST_KEPT)) {
          this.#kept.get(old)?.close();
          this.#kept.delete(old);
        }
        this.onLoaded();
      });
    }
  }
}
