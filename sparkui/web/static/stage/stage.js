// The picture: draws a scene on one canvas, with its labels, and hands presses to the tool in use.

import { clamp, onDrag, pointOf, prepare } from "../canvas.js";
import { drawPanes, layOut } from "./panes.js";
import { View } from "./view.js";

const GRIP = 12; // how near the wipe's line a press takes hold of it

export class Stage {
  view = new View();
  wipe = 0.5;
  tool = null; // may have press(event), whose drag gets shares of the picture, and overlay(context, rectangle, pointer)
  #scene = { layout: "single", sides: [] };
  #panes = [];
  #pointer = null;

  constructor(element, onView) {
    this.onView = onView;
    this.canvas = element.querySelector(".picture");
    this.labels = [...element.querySelectorAll(".label")];
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    onDrag(this.canvas, (point, event) => this.#press(point, event));
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.view.magnify(Math.exp(-event.deltaY / 400), this.#inPane(pointOf(event)));
      this.draw();
    }, { passive: false });
    this.canvas.addEventListener("pointermove", (event) => this.#hover(pointOf(event)));
    this.canvas.addEventListener("pointerleave", () => this.#hover(null));
  }

  /** A scene is {layout, sides: [{picture, label, command, argument}], moving}. A command makes a pane a button. */
  show(scene) {
    this.#scene = scene;
    this.draw();
  }

  draw() {
    const { context, width, height } = prepare(this.canvas);
    const { layout, sides, moving } = this.#scene;
    const { view } = this;
    const wipe = sides[1]?.picture ? this.wipe : 1;
    ({ size: view.pane, panes: this.#panes } = layOut(layout, sides.length, [width, height], wipe));
    const magnified = !view.fitted && view.zoom * devicePixelRatio >= 1;
    const smoothing = (picture) => magnified && picture.width >= view.size[0] ? null : moving ? "low" : "high";
    drawPanes(context, layout, this.#panes, sides.map(({ picture }) => picture), view.rectangle(), smoothing);
    if (sides.length) this.tool?.overlay?.(context, view.rectangle(), this.#pointer);
    this.labels.forEach((label, index) => setLabel(label, sides[index] ?? {}));
    this.onView();
  }

  #press(point, event) {
    const { layout, sides } = this.#scene;
    const toShare = (point) => this.view.toPicture(point.map((at, axis) => at - origin[axis]));
    const index = this.#paneAt(point);
    const origin = this.#panes[index]?.origin ?? [0, 0];
    if (this.tool?.press && event.button === 0 && !event.shiftKey) {
      const drag = this.tool.press(event);
      return this.#redrawing({ move: (point) => drag?.move?.(toShare(point)), end: drag?.end });
    }
    const width = this.canvas.clientWidth;
    if (layout === "wipe" && (this.view.fitted || Math.abs(point[0] - this.wipe * width) < GRIP)) {
      return this.#redrawing({ move: ([x]) => (this.wipe = clamp(x / width, 0, 1)) });
    }
    let last = point;
    return this.#redrawing({
      move: (next) => {
        this.view.pan(next.map((at, axis) => at - last[axis]));
        last = next;
      },
      end: () =>
        sides[index]?.command && Math.hypot(last[0] - point[0], last[1] - point[1]) < 4 &&
        this.labels[index].firstElementChild.click(),
    });
  }

  #redrawing({ move, end }) {
    const then = (act) => (point) => {
      act?.(point);
      this.draw();
    };
    return { move: then(move), end: then(end) };
  }

  #hover(point) {
    this.#pointer = point;
    if (this.tool?.followsPointer) this.draw();
  }

  #paneAt([x, y]) {
    return this.#panes.findLastIndex(({ clip: [left, top] }) => x >= left && y >= top);
  }

  #inPane(point) {
    const origin = this.#panes[this.#paneAt(point)]?.origin ?? [0, 0];
    return point.map((at, axis) => at - origin[axis]);
  }
}

function setLabel(element, { label = "", command, argument }) {
  if (element.textContent === label && Boolean(command) === Boolean(element.firstElementChild)) return;
  element.textContent = command ? "" : label;
  if (!command) return;
  const button = element.appendChild(document.createElement("button"));
  button.textContent = label;
  Object.assign(button.dataset, { command, argument });
}
