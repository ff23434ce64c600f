// Everything that a button or a key does, by the group that the help lists it in.
//
// A command has a label, and run(bench, argument). It may have keys, and functions of the bench: pressed, detail for
// its tooltip, and unless, which gives the reason why it cannot be used.

import { clamp } from "./canvas.js";
import { GRADING } from "./grading/commands.js";

const at = (kind) => (bench) => bench.edit({ kind, frame: bench.seen });
const step = (frames) => (bench) => bench.seek(bench.playhead.frame + frames(bench));
const second = ({ film }) => Math.round(film.fps);
const keyframes = ({ film }) => film.keyframes.map(([frame]) => frame);
const cuts = ({ film }) => film.shots.map(({ start }) => start);
const onCut = (bench) => bench.playhead.frame > 0 && bench.shot.start === bench.playhead.frame;
const blind = (bench) => bench.shot.blind;
const versions = ({ film, frame }) => film.versions[frame] ?? [];

function jump(label, keys, places, direction) {
  const find = (bench) => {
    const beyond = (frame) => direction * (frame - bench.playhead.frame) > 0;
    return direction > 0 ? places(bench).find(beyond) : places(bench).findLast(beyond);
  };
  const unless = (bench) => find(bench) === undefined && `There is no ${label.toLowerCase()}.`;
  return { label, keys, unless, run: (bench) => bench.seek(find(bench)) };
}

function mode(name, label, key) {
  return {
    label,
    keys: [key],
    pressed: (bench) => bench.mode === name && bench.comparing,
    run: (bench) => {
      if (!bench.comparing) bench.setTool("look");
      bench.set({ mode: name, flipped: name === "flip" && bench.mode === name && !bench.flipped });
    },
  };
}

function tool(name, label, key) {
  return { label, keys: [key], pressed: (bench) => bench.tool === name, run: (bench) => bench.setTool(name) };
}

function brush(name, label, key) {
  return { ...tool(name, label, key), unless: blind };
}

const noRegion = ({ select }) => !select.region && "Select an object first, or choose a region in the list.";

/** Returns a command that sets a field of the Select tool. */
function selecting(field, value, label, unless) {
  const run = (bench) => {
    bench.select[field] = value;
    bench.draw();
  };
  return {
    label,
    unless,
    run,
    pressed: ({ select }) => (field === "mode" && !select.region ? "new" : select[field]) === value,
  };
}

function preview(sweep, label, key) {
  const pressed = (bench) => bench.loop?.sweep === sweep;
  return {
    label,
    keys: [key],
    pressed,
    unless: (bench) => !pressed(bench) && bench.shot.blind,
    run: (bench) => pressed(bench) ? bench.closeLoop() : bench.openLoop(sweep),
  };
}

function view(label, keys, change) {
  const run = ({ stage }) => {
    change(stage.view);
    stage.draw();
  };
  return { label, keys, run };
}

function resizeBrush(label, key, steps) {
  const run = (bench) => {
    bench.brush.resize(steps);
    bench.draw();
  };
  return { label, keys: [key], run };
}

export const GROUPS = {
  "Playing": {
    play: { label: "Play or pause", keys: ["Space"], run: ({ playhead: p }) => p.speed ? p.pause() : p.play() },
    reverse: { label: "Play backward; again for faster", keys: ["J"], run: ({ playhead }) => playhead.shuttle(-1) },
    pause: { label: "Pause", keys: ["K"], run: ({ playhead }) => playhead.pause() },
    onward: { label: "Play forward; again for faster", keys: ["L"], run: ({ playhead }) => playhead.shuttle(1) },
    loop: { label: "Loop", pressed: (bench) => bench.looping, run: (bench) => bench.set({ looping: !bench.looping }) },
    sound: {
      label: "Sound",
      pressed: (bench) => bench.film.sound === "ready" && !bench.muted,
      unless: ({ film }) => ({ false: "The film has no sound.", pending: "The sound is not read yet." })[film.sound],
      run: (bench) => bench.set({ muted: !bench.muted }),
    },
    back: { label: "Previous frame", keys: ["ArrowLeft"], run: step(() => -1) },
    forward: { label: "Next frame", keys: ["ArrowRight"], run: step(() => 1) },
    secondBack: { label: "A second back", keys: ["Shift+ArrowLeft"], run: step((bench) => -second(bench)) },
    secondOn: { label: "A second on", keys: ["Shift+ArrowRight"], run: step(second) },
    previousKeyframe: jump("Previous keyframe", ["ArrowUp"], keyframes, -1),
    nextKeyframe: jump("Next keyframe", ["ArrowDown"], keyframes, 1),
    previousCut: jump("Previous cut", ["Shift+ArrowUp", "PageUp"], cuts, -1),
    nextCut: jump("Next cut", ["Shift+ArrowDown", "PageDown"], cuts, 1),
    first: { label: "First frame", keys: ["Home"], run: (bench) => bench.seek(0) },
    last: { label: "Last frame", keys: ["End"], run: (bench) => bench.seek(bench.film.frames - 1) },
  },
  "Editing": {
    undo: {
      label: "Undo",
      keys: ["Ctrl+Z"],
      detail: ({ film }) => `Undo the ${film.undo}`,
      unless: ({ film }) => !film.undo && "There is nothing to undo.",
      run: (bench) => bench.edit({ kind: "undo" }),
    },
    redo: {
      label: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      detail: ({ film }) => `Redo the ${film.redo}`,
      unless: ({ film }) => !film.redo && "There is nothing to redo.",
      run: (bench) => bench.edit({ kind: "redo" }),
    },
    markIn: { label: "Set the in point", keys: ["I"], run: at("markIn") },
    markOut: { label: "Set the out point", keys: ["O"], run: at("markOut") },
    markShot: {
      label: "Set in and out around this shot",
      keys: ["Shift+X"],
      run: (bench) => bench.edit({ kind: "mark", frames: [bench.shot.start, bench.shot.stop] }),
    },
    unmark: {
      label: "Clear in and out",
      keys: ["X"],
      unless: ({ film }) => !film.marked && "There is no in or out point.",
      run: (bench) => bench.edit({ kind: "unmark" }),
    },
    cut: {
      label: "Add or remove a cut before this frame",
      keys: ["C"],
      pressed: onCut,
      unless: ({ playhead }) => !playhead.frame && "The first frame starts a shot already.",
      run: (bench) => at(onCut(bench) ? "removeCut" : "addCut")(bench),
    },
    moveCut: {
      label: "Move the nearest cut here",
      keys: ["M"],
      unless: ({ film }) => film.shots.length < 2 && "There is no cut to move.",
      run: (bench) => {
        const to = bench.playhead.frame;
        const [frame] = cuts(bench).slice(1).sort((one, other) => Math.abs(one - to) - Math.abs(other - to));
        bench.edit({ kind: "moveCut", frame, to });
      },
    },
    addKeyframe: { label: "Add a keyframe", keys: ["A"], unless: blind, run: at("addKeyframe") },
    suggest: {
      label: "Suggest: add the keyframe that would help most",
      keys: ["Shift+A"],
      unless: (bench) => blind(bench) || !bench.film.analyzed && "SparkUI is still measuring the film's motion.",
      run: async (bench) => {
        const asking = bench.server.ask("suggestion", { frame: bench.frame });
        const { frame } = await asking.catch((error) => bench.say(error.message)) ?? {};
        if (frame !== undefined && await bench.edit({ kind: "addKeyframe", frame })) bench.seek(frame);
      },
    },
    removeKeyframe: { label: "Remove the keyframe", keys: ["Delete"], run: at("removeKeyframe") },
    nextVersion: {
      label: "Flip to the keyframe's next version",
      keys: ["V"],
      unless: (bench) => !versions(bench).length && "This frame has no other version.",
      run: (bench) => {
        const all = versions(bench);
        COMMANDS.chooseVersion.run(bench, all[(all.findIndex(({ chosen }) => chosen) + 1) % all.length].picture);
      },
    },
    chooseVersion: { run: (bench, picture) => bench.edit({ kind: "version", frame: bench.frame, picture }) },
    preview: preview(false, "Preview the guidance in a loop", "P"),
    sweep: preview(true, "Sweep: preview four guidances", "S"),
    setGuidance: {
      run: (bench, value) => bench.edit({ kind: "guidance", frame: bench.frame, guidance: clamp(value, 0, 4) }),
    },
    adopt: {
      run: async (bench, value) => await COMMANDS.setGuidance.run(bench, Number(value)) && bench.openLoop(false),
    },
  },
  "Comparing": {
    source: mode("source", "Source", "1"),
    result: mode("result", "Result", "2"),
    wipe: mode("wipe", "Wipe", "3"),
    pair: mode("pair", "Side by side", "4"),
    flip: mode("flip", "Flip; again for the other side", "5"),
    difference: mode("difference", "Difference", "6"),
    otherSide: {
      label: "Flip to the other side, or to the source",
      keys: ["F"],
      pressed: (bench) => bench.flipped,
      run: (bench) =>
        bench.set({ flipped: !bench.flipped, ...bench.painting || bench.tool === "select" ? {} : { mode: "flip" } }),
    },
    fit: view("Fit the picture", [], (view) => view.fit()),
    actual: view("Show the result at its full size", [], (view) => view.actual()),
    zoom: view("Fit, or 1:1", ["Z"], (view) => view.fitted ? view.actual() : view.fit()),
    closer: { label: "Zoom the timeline in", keys: ["+", "="], run: ({ timeline }) => timeline.magnify(2) },
    farther: { label: "Zoom the timeline out", keys: ["-"], run: ({ timeline }) => timeline.magnify(0.5) },
    whole: { label: "Show the whole timeline", keys: ["0"], run: ({ timeline }) => timeline.magnify(0) },
  },
  "Tools": {
    look: tool("look", "Look: drag the wipe, or pan", "Escape"),
    box: tool("box", "Box: choose the part that Preview shows", "W"),
    coverage: tool("coverage", "Coverage: tint what no keyframe shows", "U"),
    slice: tool("slice", "Slice: click a row to see it through time", "T"),
    protect: tool("protect", "Protect: see what cleaning removed, and brush it back", "N"),
    select: tool("select", "Select: click an object to color it through the shot", "Q"),
    paint: brush("paint", "Paint: lay on a color", "B"),
    color: brush("color", "Color: paint a color, and keep the brightness", "G"),
    heal: brush("heal", "Heal: brush away a blemish", "H"),
    restore: brush("restore", "Reveal: brush back the source or another version", "R"),
    erase: brush("erase", "Erase: take strokes away", "E"),
    dropper: tool("dropper", "Dropper: take a color from the picture", "D"),
    smaller: resizeBrush("Smaller brush", "[", -1),
    larger: resizeBrush("Larger brush", "]", 1),
    help: { label: "This help", keys: ["?"], run: () => document.querySelector(".workbench dialog").showModal() },
  },
};

const REGIONS = {
  newRegion: selecting("mode", "new", "The next selection is a new region"),
  addToRegion: selecting("mode", "add", "Add to the region; or hold Ctrl", noRegion),
  takeFromRegion: selecting("mode", "subtract", "Take away from the region; or hold Alt", noRegion),
  selectObjects: selecting("brushing", false, "Select whole objects, with a click or a box"),
  selectByBrush: selecting("brushing", true, "Select what the brush covers"),
  getModel: { label: "From its makers, under the Apache-2.0 licence", run: ({ select }) => select.follow(true) },
  chooseRegion: {
    run: (bench, number) => {
      bench.select.choose(Number(number));
      bench.draw();
    },
  },
  colorRegion: { unless: noRegion, run: ({ select }, color) => select.change({ color }) },
  uncolorRegion: { label: "Give the region no color of its own", run: ({ select }) => select.change({ color: null }) },
  removeSelection: {
    label: "Remove what you selected on this frame",
    unless: ({ select, frame }) =>
      !(select.region?.frames.includes(frame) && select.region.frames.length > 1) && "This frame has no correction.",
    run: (bench) => bench.edit({ kind: "removeRegion", region: bench.select.chosen, frame: bench.frame }),
  },
  removeRegion: {
    label: "Remove the region",
    run: (bench) => bench.edit({ kind: "removeRegion", region: bench.select.chosen }),
  },
};

export const COMMANDS = Object.assign({}, ...Object.values(GROUPS), REGIONS, GRADING);
