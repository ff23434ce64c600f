// What the buttons of the grade's panel do. They are commands like those in ../commands.js.

const input = (name) => document.querySelector(`.grading [name=${name}]`);
const nothingCopied = ({ grader }) => !grader.copied && "Copy a grade first.";

function scope(name, label) {
  const run = (bench) => {
    bench.grader.scope = name;
    bench.draw();
  };
  return { label, run, pressed: ({ grader }) => grader.scope === name };
}

/** Returns a command that switches a field of the grade between `on()` and doing nothing. */
function toggle(field, on, label) {
  return {
    label,
    pressed: ({ grader }) => Boolean(grader.grade[field]),
    run: ({ grader }) => grader.change({ [field]: grader.grade[field] ? grader.neutral[field] : on() }),
  };
}

export const GRADING = {
  gradeFilm: scope("film", "Grade the whole film. This goes on top of each shot's own grade"),
  gradeShot: scope("shot", "Grade only the shot at the playhead"),
  clipping: {
    label: "Show clipped whites in red, and blacks in blue",
    pressed: ({ grader }) => grader.clipping,
    run: (bench) => {
      bench.grader.clipping = !bench.grader.clipping;
      bench.refresh("png");
    },
  },
  resetGrade: { label: "Remove this grade", run: ({ grader }) => grader.save(null) },
  autoGrade: toggle("auto", () => 1, "Recover faded color and flat contrast"),
  monochrome: toggle("monochrome", () => true, "Monochrome"),
  tint: toggle("tint", () => input("tint").value, "Tint the mid-tones"),
  gray: {
    label: "Set the white balance: click on something that should be gray",
    pressed: (bench) => bench.tool === "gray",
    run: (bench) => bench.setTool(bench.tool === "gray" ? "look" : "gray"),
  },
  loadLut: {
    detail: ({ grader: { grade } }) => grade.lut ? `Remove ${grade.lut.name}` : "Load a .cube file",
    pressed: ({ grader }) => Boolean(grader.grade.lut),
    run: ({ grader }) => grader.grade.lut ? grader.change({ lut: null }) : input("lut").click(),
  },
  copyGrade: {
    label: "Copy this grade",
    run: (bench) => {
      bench.grader.copied = bench.grader.grade;
      bench.draw();
    },
  },
  pasteGrade: { label: "Paste the grade here", unless: nothingCopied, run: ({ grader }) => grader.save(grader.copied) },
  pasteMarked: {
    label: "Paste the grade into every shot from in to out",
    unless: (bench) => nothingCopied(bench) || !bench.film.marked && "Set in and out around the shots first.",
    run: ({ grader }) => grader.save(grader.copied, "marked"),
  },
};
