// Decides what the stage shows, and what it is called.

import { SWEEP } from "./loop.js";
import { DIFFERENCE_GAIN } from "./stage/panes.js";

const STAND_INS = {
  keyframe: "Keyframe",
  regions: "Regions",
  stale: "Result from before your last change",
  graded: "The grade on the source: not rendered yet",
  removed: "Magenta was removed. Brush over it to protect it in this shot; Alt erases",
};
const MAKINGS = { rendered: "", rendering: " · rendering…", blended: " · live", approximate: " · approximate blend" };

export function filmScene(bench) {
  const { loaded, film, scores } = bench;
  const { layout, frame, kind } = loaded; // the layout that it was loaded for, which may since have changed
  const names = new Map(film.sides);
  const sides = loaded.sides.map(({ side, bitmap, shown }) => {
    if (side === "coverage") return { picture: bitmap, label: bench.coverage.label(frame) };
    const name = STAND_INS[shown] ?? names.get(side) ?? "Source";
    return { picture: bitmap, label: bitmap ? name + scores.describe(side, frame) : `${name}: not rendered yet` };
  });
  return { layout, sides: labelled(layout, sides), shown: loaded.sides.at(-1)?.shown, frame, kind };
}

export function loopScene(bench) {
  const { loop, playhead: { frame }, layout, guidance } = bench;
  const side = (guidance) => {
    const { picture, shown } = loop.frames ? loop.at(frame, guidance) : { shown: "rendering" };
    return { picture, shown, label: `Guidance ${guidance}${MAKINGS[shown]}` };
  };
  const source = { picture: loop.source(frame), label: "Source", shown: "source" };
  const sides = loop.sweep
    ? SWEEP.map((each) => ({ ...side(each), command: "adopt", argument: each }))
    : bench.shownSides.map((each) => each === "source" ? source : side(guidance));
  const shown = sides.some(({ shown }) => shown === "rendering") ? "rendering" : sides.at(-1).shown;
  return { layout, sides: labelled(layout, sides), shown, frame, kind: "loop" };
}

function labelled(layout, sides) {
  if (layout !== "difference" || sides.length < 2 || !sides.every(({ picture }) => picture)) return sides;
  return [sides[0], { ...sides[1], label: `difference ×${DIFFERENCE_GAIN} from ${sides[1].label}` }];
}
