import assert from "node:assert/strict";
import { snap, View } from "../../../../sparkui/web/static/stage/view.js";

globalThis.devicePixelRatio = 2;
const view = () => Object.assign(new View(), { size: [800, 400], pane: [400, 400] });

Deno.test("a fitted picture is centered, and cannot be panned", () => {
  const shown = view();
  shown.pan([50, 50]);
  assert.deepEqual(shown.rectangle(), [0, 100, 400, 200]);
  assert.deepEqual(shown.toPicture([100, 250]), [0.25, 0.75]);
});

Deno.test("zooming keeps the point under the pointer in place", () => {
  const shown = view();
  shown.magnify(4, [100, 250]);
  assert.deepEqual([shown.zoom, shown.toPicture([100, 250])], [2, [0.25, 0.75]]);
});

Deno.test("zooming out ends by fitting, and zooming in has a limit", () => {
  const shown = view();
  shown.magnify(1e6, [200, 200]);
  assert.equal(shown.zoom, 32);
  shown.magnify(1e-6, [0, 0]);
  assert.deepEqual([shown.fitted, shown.rectangle()], [true, view().rectangle()]);
});

Deno.test("at 1:1 a pixel of the picture is a whole pixel of the screen", () => {
  const shown = view();
  shown.actual();
  shown.pan([0.3, 0]);
  assert.deepEqual([shown.rectangle(), snap(1.3)], [[0.5, 100, 400, 200], 1.5]);
});

Deno.test("panning stops with the picture's edge at the middle of the pane", () => {
  const shown = view();
  shown.actual();
  shown.pan([1e6, -1e6]);
  assert.deepEqual(shown.toPicture([200, 200]), [0, 1]);
});
