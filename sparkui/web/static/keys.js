// Runs commands from buttons and keys, and lists the keys in the help.

import { COMMANDS, GROUPS } from "./commands.js";
import { openDialog } from "./dialogs.js";

const SYMBOLS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const BY_KEY = new Map(Object.values(COMMANDS).flatMap((command) => command.keys?.map((key) => [key, command]) ?? []));

export function listen(bench, root) {
  async function run(command, argument) {
    // Whether there is anything to undo, say, is known only once the edits before it are made.
    if (command.unless?.(bench)) await bench.server.idle();
    const reason = command.unless?.(bench);
    bench.say(reason || "");
    if (!reason) command.run(bench, argument);
  }

  document.addEventListener("click", ({ target, detail }) => {
    const { command, argument } = target.closest("[data-command]")?.dataset ?? {};
    if (command) run(COMMANDS[command], argument);
    // A clicked button must not keep the focus, or space would press it again.
    if (detail && target.closest("button:not([role=tab]), summary") && !target.closest(".dialog, dialog")) root.focus();
  });
  document.addEventListener("keydown", (event) => {
    const command = BY_KEY.get(nameOf(event));
    if (!command || event.altKey || isTaken(event) || openDialog() || root.querySelector("dialog").open) {
      return;
    }
    event.preventDefault();
    run(command);
  });
  root.querySelector("dialog .groups").append(...Object.entries(GROUPS).map(listGroup));
}

export function keysOf({ keys = [] }) {
  return keys.map((key) => key.replace(/\w+$/, (name) => SYMBOLS[name] ?? name)).join(" or ");
}

function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const symbol = key.length === 1 && key.toLowerCase() === key.toUpperCase(); // typed with Shift on some keyboards
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && !symbol ? "Shift+" : ""}${name}`;
}

/** Returns whether the control that has the focus needs this key itself. */
function isTaken({ target, key }) {
  if (target.closest("textarea, select, input:not([type=range], [type=radio], [type=checkbox], [type=color])")) {
    return true;
  }
  if (key === " ") return Boolean(target.closest("button, summary, input:not([type=range])"));
  return /^(Arrow|Page|Home|End)/.test(key) && Boolean(target.closest("[type=range], [type=radio], [role=tab]"));
}

function listGroup([heading, commands]) {
  const make = (tag, ...children) => {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
  };
  const rows = Object.values(commands).filter(({ keys }) => keys?.length);
  const terms = rows.flatMap((row) => [make("dt", keysOf({ keys: row.keys.slice(0, 1) })), make("dd", row.label)]);
  return make("section", make("h3", heading), make("dl", ...terms));
}
