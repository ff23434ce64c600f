// What one page is looking at, and how. The project itself lives on the server; `film` is its latest description.

import { Coverage } from "./coverage.js";
import { discard, Feed } from "./feed.js";
import { Grader } from "./grading/grader.js";
import { Loop } from "./loop.js";
import { Playhead } from "./playhead.js";
import { SelectTool } from "./regions/select.js";
import { filmScene, loopScene } from "./scenes.js";
import { Scores } from "./scores.js";
import { BoxTool } from "./stage/box.js";
import { Brush, BRUSHES } from "./stage/brush.js";
import { Slice } from "./stage/slice.js";
import { Stage } from "./stage/stage.js";
import { View } from "./stage/view.js";
import { Timeline } from "./timeline/timeline.js";

const FRAMES_AHEAD = 12;

export class Bench extends EventTarget {
  mode = "wipe"; // source, result, wipe, pair, flip or difference
  sides = ["source", "result"];
  flipped = false; // to A, from B or from the keyframe
  tool = "look";
  lastTool = "paint"; // that takes a color, for the dropper to go back to
  muted = false;
  looping = true;
  loop = null;
  dragged = null; // the guidance while its slider is held, and until that is saved
  fault = ""; // why the project cannot be reached
  loaded = { layout: "single", sides: [] };
  #filmView;

  /**
   * It dispatches "draw" when anything shown changes, "rest" when the panels should follow, "job" when it has started
   * one, "step" with the one that has the controls for what is being done, and "say" with a message for the user.
   */
  constructor(root, server, film, times) {
    super();
    Object.assign(this, { server, film, audio: root.querySelector("audio"), scores: new Scores(this) });
    this.playhead = new Playhead(times, film.fps, () => this.#moved(), () => this.#rested());
    // A hidden tab gets no animation frames, and its sound would run on past the out point.
    this.audio.addEventListener("timeupdate", () => this.playhead.tick());
    this.feed = new Feed(server, (loaded) => this.#arrived(loaded));
    this.stage = new Stage(root.querySelector(".stage"), () => this.#viewChanged());
    this.timeline = new Timeline(this, root.querySelector(".timeline"));
    this.brush = new Brush(this, root.querySelector(".brush"));
    this.slice = new Slice(this, root.querySelector(".slice"));
    this.coverage = new Coverage(this);
    this.box = new BoxTool(this);
    this.select = new SelectTool(this);
    this.grader = new Grader(this);
    this.#filmView = this.stage.view;
  }

  get painting() {
    return BRUSHES.includes(this.tool) || ["dropper", "protect"].includes(this.tool);
  }

  /** Whether the comparison mode applies. It does not under a tool that shows a picture of its own. */
  get comparing() {
    return ["look", "slice"].includes(this.tool) && !this.loop?.sweep;
  }

  get layout() {
    return this.loop?.sweep ? "grid" : this.shownSides.length === 1 ? "single" : this.mode;
  }

  get shownSides() {
    const selecting = this.tool === "select" || (this.tool === "dropper" && this.lastTool === "select");
    if (selecting) return [this.flipped ? "source" : "regions"];
    if (this.tool === "protect") return [this.flipped ? "unprepared" : "removed"];
    if (this.painting) return [this.flipped ? "source" : "keyframe"];
    if (this.tool === "gray") return ["result"];
    if (this.tool === "box") return ["source"];
    if (this.tool === "coverage") return ["coverage"];
    const sides = this.loop ? ["source", "result"] : this.sides;
    return { source: ["source"], result: ["result"], flip: [sides[this.flipped ? 0 : 1]] }[this.mode] ?? sides;
  }

  /** The frame being worked on. While a preview loops, that is the one which it was opened at. */
  get frame() {
    return this.loop?.around ?? this.playhead.frame;
  }

  /** The frame on the screen. While it plays, that may lag behind the playhead. */
  get seen() {
    return (this.playhead.speed && !this.loop ? this.loaded.frame : null) ?? this.playhead.frame;
  }

  get shot() {
    return this.shotAt(this.frame);
  }

  get guidance() {
    return this.dragged ?? this.shot.guidance ?? this.film.guidance;
  }

  shotAt(frame) {
    return this.film.shots.findLast(({ start }) => start <= frame);
  }

  seek(frame) {
    if (this.loop?.frames && (frame < this.loop.frames[0] || frame >= this.loop.frames[1])) this.closeLoop();
    this.playhead.seek(frame);
  }

  /** Changes any of mode, sides, flipped, tool, muted and looping. */
  set(changes) {
    Object.assign(this, changes);
    if ([...BRUSHES, "select"].includes(this.tool)) this.lastTool = this.tool;
    const others = { box: this.box, slice: this.slice, select: this.select, gray: this.grader };
    this.stage.tool = this.painting ? this.brush : others[this.tool];
    this.#steer();
    this.feed.stop();
    if (this.playhead.speed) this.draw();
    else this.#rested();
  }

  /** Ends the before-and-after comparison of the preparation, which would otherwise hide the result. */
  leavePreparation() {
    if (`${this.sides}` === "unprepared,source") this.set({ sides: ["unprepared", "result"] });
  }

  /** Makes sure that the result is in sight, for a change that shows only there. */
  showResult() {
    if (!this.loop && this.shownSides.includes("result")) return;
    this.closeLoop();
    this.set({ tool: "look", mode: "result", flipped: false });
  }

  /** Fetches the picture again, for a change that the project does not hold. */
  refresh(kind) {
    if (!this.playhead.speed) this.#load(kind);
    this.draw();
  }

  setTool(tool) {
    this.closeLoop();
    if (!["look", "coverage"].includes(tool)) this.playhead.pause();
    this.set({ tool, flipped: false });
    if (BRUSHES.includes(tool)) this.dispatchEvent(new CustomEvent("step", { detail: "Keyframes" }));
  }

  openLoop(sweep) {
    const around = this.frame;
    this.setTool("look");
    this.playhead.pause();
    let playing = "";
    const loop = this.loop = new Loop(this.server, around, sweep, (submitted) => {
      if (loop !== this.loop) return;
      this.#steer();
      if (loop.frames && playing !== `${loop.frames}`) this.playhead.play();
      playing = `${loop.frames}`;
      if (submitted) this.dispatchEvent(new Event("job"));
      this.draw();
    });
    this.stage.view = new View();
    loop.update(this.film, this.guidance);
    this.dispatchEvent(new CustomEvent("step", { detail: "Propagate" }));
    this.draw();
  }

  closeLoop() {
    if (!this.loop) return;
    const { frame } = this;
    this.loop.close();
    [this.loop, this.stage.view] = [null, this.#filmView];
    this.#steer();
    this.playhead.seek(frame);
  }

  /** Sends an edit, and resolves to whether it was made. */
  async edit(edit) {
    try {
      this.setFilm(await this.server.ask("edits", {}, edit));
      return true;
    } catch (error) {
      this.say(error.message);
      return false;
    }
  }

  setFilm(film) {
    const before = this.film;
    if (film.reading !== before.reading) return location.reload(); // every frame's number and time may be another
    this.film = film;
    if (`${film.crop}` !== `${before.crop}`) this.timeline.newFilmstrip();
    this.sides = this.sides.map((side, index) => followed(side, before, film) ?? ["source", "result"][index]);
    if (`${this.sides}` === "source,source") this.sides = ["source", "result"];
    if (film.job === "propagate" && before.job !== "propagate") this.leavePreparation();
    if (film.sound === "ready" && !this.audio.src) this.audio.src = `${this.server.url}/sound.webm?${film.reading}`;
    this.#steer();
    this.scores.update();
    this.coverage.update();
    this.loop?.update(film, this.shot.guidance ?? film.guidance);
    const outdated = film.pictures !== before.pictures || this.loaded.error;
    this.select.update(); // first, since an outline is quicker than the picture
    if (outdated && !this.playhead.speed) this.#load("png");
    if (this.tool === "slice") this.slice.update();
    this.draw();
    this.dispatchEvent(new Event("rest"));
  }

  say(message) {
    this.dispatchEvent(new CustomEvent("say", { detail: message }));
  }

  draw() {
    const { stage, film, loop } = this;
    const scale = film.size[0] / film.sourceSize[0];
    stage.view.size = loop?.box?.slice(2).map((side) => side * scale) ?? film.size;
    const scene = loop ? loopScene(this) : filmScene(this);
    stage.show({ ...scene, moving: scene.kind === "jpeg" || Boolean(this.playhead.speed) });
    const current = Boolean(loop) || this.#isCurrent(this.loaded);
    Object.assign(stage.canvas.dataset, { frame: scene.frame, kind: scene.kind, shown: scene.shown ?? "", current });
    stage.canvas.parentElement.dataset.layout = scene.layout;
    this.timeline.redraw();
    this.select.update();
  }

  /** Gives the playhead its range, looping and sound. The preview always loops, and is silent. */
  #steer() {
    const { playhead, loop, audio } = this;
    const sound = audio.src && !loop ? audio : null;
    if (!sound) audio.pause();
    audio.muted = this.muted;
    Object.assign(playhead, { sound, range: loop?.frames ?? this.film.marked, looping: this.looping || Boolean(loop) });
  }

  #request(kind) {
    const { playhead: { frame }, shownSides: sides, layout, film } = this;
    // Picking gray needs a picture to click on even before a render, and any draft brings one.
    const picking = this.tool === "gray" && { draft: JSON.stringify([this.shot.grade, film.grade]) };
    return { frame, kind, sides, layout, of: film.pictures, grading: { ...this.grader.query, ...picking } };
  }

  #isCurrent({ of, layout, sides }) {
    return of === this.film.pictures &&
      `${layout},${sides.map(({ side }) => side)}` === `${this.layout},${this.shownSides}`;
  }

  #load(kind) {
    if (!this.loop) this.feed.show(this.#request(kind));
  }

  #moved() {
    const { playhead, timeline } = this;
    timeline.span.reveal(playhead.frame);
    timeline.redraw();
    if (this.loop) this.draw();
    else if (playhead.speed) {
      this.feed.play(this.#request("jpeg"), playhead.upcoming(FRAMES_AHEAD), this.film.fps);
    } else this.#load("jpeg");
    this.dispatchEvent(new Event("draw"));
  }

  #rested() {
    this.#load("png");
    if (this.tool === "slice") this.slice.update();
    this.draw();
    this.dispatchEvent(new Event("rest"));
  }

  #arrived(loaded) {
    const before = this.loaded;
    this.loaded = loaded;
    if (loaded.of === this.film.pictures) this.brush.settle();
    this.draw();
    discard(before);
  }

  #viewChanged() {
    if (this.tool === "slice") this.slice.draw();
    this.dispatchEvent(new Event("draw"));
  }
}

/** Returns a side's name after a change of the film. A take that is renamed keeps its place in the list. */
function followed(side, before, after) {
  const [old, now] = [before, after].map(({ sides }) => sides.map(([name]) => name));
  if (now.includes(side)) return side;
  const successor = now[old.indexOf(side)];
  return side.startsWith("take:") && old.length === now.length && !old.includes(successor) ? successor : undefined;
}
