import assert from "node:assert/strict";
import { Playhead } from "../../../../sparkui/web/static/playhead.js";

/** Returns a playhead, and a function that lets so many milliseconds pass before the next animation frame. */
function playing(times) {
  let [now, tick] = [0, null];
  performance.now = () => now;
  globalThis.requestAnimationFrame = (callback) => (tick = callback);
  globalThis.cancelAnimationFrame = () => (tick = null);
  globalThis.setTimeout = () => 0;
  const wait = (milliseconds) => {
    now += milliseconds;
    tick?.();
  };
  return [new Playhead(times, 10, () => {}, () => {}), wait];
}

const STEADY = Array.from({ length: 10 }, (_, frame) => frame / 10);

Deno.test("seeking rounds, stays within the film, and ignores what is no number", () => {
  const [playhead] = playing(STEADY);
  const reached = [2.6, -4, 99, NaN].map((frame) => (playhead.seek(frame), playhead.frame));
  assert.deepEqual(reached, [3, 0, 9, 9]);
});

Deno.test("playing keeps to the film's own timestamps", () => {
  const [playhead, wait] = playing([0, 0.1, 1, 1.1]);
  playhead.play();
  assert.deepEqual([150, 800, 100].map((milliseconds) => (wait(milliseconds), playhead.frame)), [1, 1, 2]);
});

Deno.test("at the out point it loops, or else stops", () => {
  for (const [looping, expected] of [[true, [2, 1]], [false, [4, 0]]]) {
    const [playhead, wait] = playing(STEADY);
    Object.assign(playhead, { range: [2, 5], looping }).play();
    wait(350);
    assert.deepEqual([playhead.frame, playhead.speed], expected);
  }
});

Deno.test("shuttling doubles the speed up to eight, and the frames to come wrap around", () => {
  const [playhead] = playing(STEADY);
  assert.deepEqual([1, 1, 1, 1, 1, -1].map((way) => (playhead.shuttle(way), playhead.speed)), [1, 2, 4, 8, 8, -1]);
  Object.assign(playhead, { frame: 1, speed: -2 });
  assert.deepEqual(playhead.upcoming(3), [9, 7, 5]);
});

Deno.test("the sound's clock is followed while it plays, and the screen's while it stalls", () => {
  const [playhead, wait] = playing(STEADY);
  const sound = { duration: 1, readyState: 4, paused: false, pause() {}, play: () => Promise.resolve() };
  Object.assign(playhead, { sound, frame: 2 }).play();
  assert.equal(sound.currentTime, 0.2);
  sound.currentTime = 0.55;
  wait(10);
  assert.equal(playhead.frame, 5);
  sound.readyState = 2;
  wait(200);
  assert.equal(playhead.frame, 7);
});

Deno.test("a tick between animation frames keeps the sound in the range, and does nothing while paused", () => {
  const [playhead] = playing(STEADY);
  const sound = { duration: 1, readyState: 4, paused: false, pause() {}, play: () => Promise.resolve() };
  Object.assign(playhead, { sound, range: [2, 5] }).play();
  sound.currentTime = 0.51;
  playhead.tick();
  assert.equal(sound.currentTime, 0.2);
  playhead.seek(0);
  playhead.tick();
  assert.deepEqual([playhead.frame, playhead.speed], [0, 0]);
});
