// Ties the playhead, the stage and the timeline to each other and to Gradio.

import { frameLoader } from "./frames.js";
import { Playhead } from "./playhead.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const KEYS = {
  ArrowLeft: "back",
  ArrowRight: "forward",
  ArrowUp: "previousKeyframe",
  ArrowDown: "nextKeyframe",
  Home: "first",
  End: "last",
  " ": "play",
};

/** `props.value` is the place, {project, frame}, and `props.film` is what `describe_film` gives. */
export function mount(element, props, watch, onRest) {
  const root = element.querySelector(".workbench");
  const number = root.querySelector("input");
  const stage = new Stage(root.querySelector(".stage"));
  const timeline = new Timeline(root.querySelector(".timeline"), (frame) => playhead.seek(frame));
  const playhead = new Playhead(moved, rested);
  const load = frameLoader((loaded) => {
    stage.show(loaded);
    root.querySelector(".time").textContent = clock(loaded.seconds);
  });
  let film = null;
  let drawn = "";

  function moved() {
    number.value = playhead.frame;
    root.querySelector("[data-move=play]").textContent = playhead.playing ? "Pause" : "Play";
    props.value = { project: props.value.project, frame: playhead.frame };
    timeline.draw(film, playhead.frame);
    load(film.url, playhead.frame, "jpeg");
  }

  function rested() {
    // In the address, so that a reload returns to this project and frame.
    history.replaceState(null, "", `?project=${props.value.project}#${playhead.frame}`);
    load(film.url, playhead.frame, "png");
    onRest();
  }

  function update() {
    const latest = JSON.stringify(props.film);
    if (!props.film || latest === drawn) return;
    const arriving = !film;
    [drawn, film] = [latest, JSON.parse(latest)];
    playhead.film = film;
    stage.setSize(film.size);
    timeline.draw(film, playhead.frame);
    if (arriving) playhead.seek(location.hash ? Number(location.hash.slice(1)) : props.value.frame);
    else if (!playhead.playing) load(film.url, playhead.frame, "png");
  }

  function setMode(mode) {
    stage.setMode(mode);
    sessionStorage.mode = mode;
    for (const button of root.querySelectorAll("[data-mode]")) button.ariaPressed = button.dataset.mode === mode;
  }

  root.addEventListener("click", ({ target, detail }) => {
    const { mode, zoom, move } = target.dataset;
    if (mode) setMode(mode);
    if (zoom) stage[zoom]();
    if (move && film) playhead[move]();
    // A clicked button must not keep the focus, or space would press it again.
    if (detail && target !== number) root.focus();
  });
  // The keyframe buttons act on the playhead's frame, which must not run on while a file is being chosen.
  document.addEventListener("pointerdown", ({ target }) => {
    if (playhead.playing && !root.contains(target)) playhead.seek(playhead.frame);
  });
  number.addEventListener("change", () => film && playhead.seek(number.valueAsNumber));
  document.addEventListener("keydown", (event) => {
    const taken = event.target.closest(event.key === " " ? "input, button" : "input, [role=tab]");
    if (!film || !KEYS[event.key] || taken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    playhead[KEYS[event.key]]();
  });
  setMode(sessionStorage.mode ?? "wipe");
  watch("film", update);
  update();
}

function clock(seconds = 0) {
  return new Date(Math.round(seconds * 1000)).toISOString().slice(11, 23);
}
