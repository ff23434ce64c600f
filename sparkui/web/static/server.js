// Every request that the viewer makes goes through here.

export class Server {
  #holding = null;
  #turn = Promise.resolve();

  constructor(project) {
    this.url = `projects/${project}`;
  }

  /** Holds back new requests until the function that this returns is called. */
  hold() {
    const { promise, resolve } = Promise.withResolvers();
    this.#holding = promise;
    return resolve;
  }

  /** Resolves once all that has been asked is answered and acted on. */
  async idle() {
    await this.#turn;
    await new Promise((resolve) => setTimeout(resolve));
  }

  async get(path, query = {}, options = {}) {
    await this.#holding;
    const response = await fetch(`${this.url}/${path}?${new URLSearchParams(query)}`, options).catch((error) => {
      throw new Error("SparkUI is not answering. Start it again; your work is saved.", { cause: error });
    });
    if (response.status === 404) throw new Error((await response.json()).error);
    if (!response.ok) throw new Error("SparkUI could not do that. The terminal has the details.");
    return response;
  }

  /** Fetches a picture. Its bitmap is null if there is none. */
  async picture(path, query, signal) {
    const response = await this.get(path, query, { signal });
    const bitmap = response.status === 204 ? null : await createImageBitmap(await response.blob());
    return { bitmap, shown: response.headers.get("X-Shown") };
  }

  /** Sends a GET, or with a body a POST. These take turns, so that edits keep their order and no answer is overtaken. */
  ask(path, query, body) {
    const posting = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const answer = this.#turn.then(async () => {
      const response = await this.get(path, query, body && posting);
      const content = response.status === 204 ? null : await response.json();
      if (content?.error) throw new Error(content.error);
      return content;
    });
    this.#turn = answer.catch(() => {});
    return answer;
  }
}
