// Fetches a frame's source and result as a pair, so that the two sides of a comparison never differ in time.

/** Returns load(url, frame, kind). One pair is in flight at a time, and of those waiting the latest wins. */
export function frameLoader(onLoaded) {
  let waiting = null;
  let busy = false;

  return async (...request) => {
    waiting = request;
    if (busy) return;
    busy = true;
    while (waiting) {
      const [url, frame, kind] = waiting;
      waiting = null;
      onLoaded(await fetchPair(url, frame, kind).catch((error) => ({ frame, error: error.message })));
    }
    busy = false;
  };
}

async function fetchPair(url, frame, kind) {
  const sides = ["source", "result"].map((side) => get(`${url}/${side}/${frame}.${kind}`));
  const [source, result] = await Promise.all(sides);
  return {
    frame,
    kind,
    source: source.picture,
    seconds: Number(source.headers.get("X-Seconds")),
    result: result.picture,
    shown: result.headers.get("X-Shown"),
  };
}

async function get(url) {
  const response = await fetch(url).catch(() => {
    throw new Error("SparkUI is not answering. Start it again; your work is saved.");
  });
  if (response.status === 404) throw new Error((await response.json()).detail);
  if (!response.ok) throw new Error("This frame could not be read. The terminal has the details.");
  const picture = response.status === 204 ? null : await createImageBitmap(await response.blob());
  return { picture, headers: response.headers };
}
