// Fetches all sides of a frame together, so that the sides of a comparison never differ in time.

const MOST_IN_FLIGHT = 3;

export class Feed {
  #waiting = null;
  #loading = null;
  #ahead = new Map(); // while playing, by frame: what has arrived, or null for what is on its way
  #inFlight = 0;
  #asked = 0;
  #presented = 0;
  #seconds = 0; // that a frame takes to arrive, lately
  #run = 0; // counts playbacks, to tell a late frame of one that has ended

  /** A request has a frame, a kind, sides and a grading. `onLoaded` gets each side as {side, bitmap, shown}. */
  constructor(server, onLoaded) {
    this.server = server;
    this.onLoaded = onLoaded;
  }

  /** Fetches and shows a frame. One request is in flight at a time, and of those waiting the latest wins. */
  async show(request) {
    this.stop();
    this.#waiting = request;
    if (this.#loading?.kind === "png") this.#loading.control.abort(); // slow, and no longer wanted
    if (this.#loading) return;
    while (this.#waiting) {
      this.#loading = { ...this.#waiting, control: new AbortController() };
      this.#waiting = null;
      const loaded = await this.#fetch(this.#loading);
      if (!this.#loading.control.signal.aborted) this.onLoaded(loaded);
    }
    this.#loading = null;
  }

  /** Call whenever the playing frame changes. Frames that cannot arrive in time are skipped. */
  play(request, upcoming, framesASecond) {
    this.#waiting = null;
    this.#loading?.control.abort();
    for (const [frame, loaded] of this.#ahead) {
      if (frame === request.frame && loaded) this.#present(loaded);
      else if (upcoming.includes(frame)) continue;
      else if (loaded) discard(loaded);
      this.#ahead.delete(frame);
    }
    const lead = Math.min(Math.floor(this.#seconds * framesASecond), upcoming.length - 1);
    for (const frame of upcoming.slice(lead)) {
      if (this.#inFlight < MOST_IN_FLIGHT && !this.#ahead.has(frame)) this.#prefetch({ ...request, frame });
    }
  }

  stop() {
    this.#run += 1;
    this.#ahead.forEach((loaded) => loaded && discard(loaded));
    this.#ahead.clear();
  }

  async #prefetch(request) {
    const [run, began] = [this.#run, performance.now()];
    this.#ahead.set(request.frame, null);
    this.#inFlight += 1;
    const loaded = { asked: ++this.#asked, ...await this.#fetch(request) };
    this.#inFlight -= 1;
    this.#seconds += ((performance.now() - began) / 1000 - this.#seconds) / 4;
    if (run !== this.#run) discard(loaded);
    else if (this.#ahead.has(request.frame)) this.#ahead.set(request.frame, loaded);
    else this.#present(loaded); // late, but better than nothing
  }

  /** Shows a loaded frame unless a later one is up. Frames may arrive out of order, and must never step back. */
  #present(loaded) {
    if (loaded.asked < this.#presented) return discard(loaded);
    this.#presented = loaded.asked;
    this.onLoaded(loaded);
  }

  async #fetch({ control, ...request }) {
    const { frame, kind, sides, grading } = request;
    const one = async (side) => ({
      side,
      ...await this.server.picture(
        `frames/${frame}.${kind}`,
        { side, ...side === "result" && grading },
        control?.signal,
      ),
    });
    try {
      return { ...request, sides: await Promise.all(sides.map(one)) };
    } catch (error) {
      return { ...request, sides: [], error: error.message };
    }
  }
}

export function discard({ sides }) {
  for (const { bitmap } of sides) bitmap?.close();
}
