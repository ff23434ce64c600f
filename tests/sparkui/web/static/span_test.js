import assert from "node:assert/strict";
import { Span } from "../../../../sparkui/web/static/timeline/span.js";

const span = (frames) => Object.assign(new Span(frames), { width: 1000 });
const close = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-9, `${actual} is not ${expected}`);

Deno.test("pixels and frames convert both ways", () => {
  const shown = span(200);
  assert.deepEqual([shown.x(50), shown.at(250), shown.stop], [250, 50, 200]);
});

Deno.test("zooming keeps the frame under the pointer in place", () => {
  const shown = span(1000);
  for (const factor of [2, 3, 0.5]) {
    shown.magnify(factor, 300);
    close(shown.x(300), 300);
  }
  close(shown.length, 1000 / 3);
});

Deno.test("zooming stops at sixteen frames and at the whole film", () => {
  const [long, short] = [span(1000), span(5)];
  for (const each of [long, short]) each.magnify(1e6, 3);
  assert.deepEqual([long.length, short.length], [16, 5]);
  long.magnify(1e-6, 3);
  assert.deepEqual([long.start, long.stop], [0, 1000]);
});

Deno.test("scrolling stops at the ends, and only a frame out of sight is scrolled to", () => {
  const shown = span(1000);
  shown.magnify(10, 0);
  shown.reveal(99);
  assert.equal(shown.start, 0);
  shown.reveal(500);
  assert.ok(shown.start <= 500 && 500 < shown.stop);
  shown.scroll(1e6);
  assert.equal(shown.stop, 1000);
});
