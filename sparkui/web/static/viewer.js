// Starts the viewer, and ties it to Gradio and to the project on the server.

import { Bench } from "./bench.js";
import { connect } from "./controls.js";
import { connectDialogs } from "./dialogs.js";
import { connectGuidance } from "./guidance.js";
import { listen } from "./keys.js";
import { connectRegions } from "./regions/panel.js";
import { Server } from "./server.js";
import { connectSteps, markSteps } from "./steps.js";

const POLL_MS = 1000;
const EAGER_POLL_MS = 250; // for the jobs that a user sits and waits for
const REVOKE_MS = 60_000; // time enough for a browser to have saved a download
const AWAITED = ["preview", "restore", "pick"];

const opening = Promise.withResolvers();

/** Resolves to the bench, for the parts of the page that lie outside the viewer. */
export const opened = opening.promise;

/** `props` are those of `make_viewer`. `redraw` has the panels drawn again. */
export function mount(element, props, watch, redraw) {
  const root = element.querySelector(".workbench");
  let started = false;
  const start = () => {
    if (!props.start || started) return;
    started = true;
    open(root, { ...props.start }, props, redraw).catch((error) => {
      root.querySelector(".message").textContent = error.message;
    });
  };
  watch("start", start);
  watch("reasons", () => {
    document.body.classList.add("filled"); // they first come with the project's values for all the controls
    explain(props.reasons);
  });
  watch("done", () => markSteps(props.done));
  connectDialogs();
  start();
}

async function open(root, { project, frame }, props, redraw) {
  document.body.classList.add("opened");
  const server = new Server(project);
  const [film, times] = await Promise.all([server.ask("state"), server.get("times").then((r) => r.arrayBuffer())]);
  const bench = new Bench(root, server, film, new Float64Array(times));
  connect(bench, root);
  connectGuidance(bench, root.querySelector(".guidance"));
  connectRegions(bench, root);
  listen(bench, root);
  document.addEventListener("compare-preparation", () => {
    bench.setTool("look");
    bench.set({
      mode: "wipe",
      sides: `${bench.sides}` === "unprepared,source" ? ["source", "result"] : ["unprepared", "source"],
    });
  });

  document.addEventListener("download-keyframe", () => download(bench, `keyframes/${bench.frame}`));

  // The panels' buttons read the place from here, so it is kept true without waiting for the playhead to rest.
  let place = "";
  bench.addEventListener("draw", () => {
    const latest = JSON.stringify({ project, frame: bench.frame, sides: bench.sides });
    if (latest !== place && (bench.loop || !bench.playhead.speed)) props.value = JSON.parse(place = latest);
  });
  bench.addEventListener("rest", () => {
    // So that a reload returns to this project, frame and comparison.
    history.replaceState(null, "", `?project=${project}#${bench.frame}`);
    sessionStorage[project] = JSON.stringify({ mode: bench.mode, sides: bench.sides });
    redraw();
  });
  Object.assign(bench, JSON.parse(sessionStorage[project] ?? "{}"));
  bench.seek(location.hash ? Number(location.hash.slice(1)) : frame);
  bench.setFilm(film);
  opening.resolve(bench);
  connectSteps(bench, project);
  const side = document.getElementById("side"); // where Gradio makes a step's controls when it is first shown
  new MutationObserver(() => explain(props.reasons)).observe(side, { subtree: true, childList: true });
  follow(bench, redraw);
}

/** Polls the project, because jobs and other pages change it too. */
async function follow(bench, redraw) {
  async function refresh() {
    const before = bench.fault;
    try {
      const film = await bench.server.ask("state", { known: before ? "" : bench.film.revision });
      bench.fault = "";
      document.body.classList.remove("unreachable");
      if (film) bench.setFilm(film);
    } catch (error) {
      bench.fault = error.message;
      document.body.classList.toggle("unreachable", Boolean(error.cause));
      bench.draw();
      if (!before && !error.cause) redraw();
    }
  }
  bench.addEventListener("job", refresh);
  document.addEventListener("edited", refresh);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, AWAITED.includes(bench.film.job) ? EAGER_POLL_MS : POLL_MS));
    if (!document.hidden) await refresh();
  }
}

/** Downloads a file. A link will not do, since the server may have to make the file first, and may refuse. */
async function download(bench, path) {
  try {
    const response = await bench.server.get(path);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), REVOKE_MS);
  } catch (error) {
    bench.say(error.message);
  }
}

/** Gives disabled controls tooltips with the reasons, as Gradio's have none of their own. */
function explain(reasons) {
  for (const [id, reason] of Object.entries(reasons ?? {})) {
    Object.assign(document.getElementById(id) ?? {}, { title: reason, ariaDescription: reason });
  }
}
