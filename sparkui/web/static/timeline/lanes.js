// Draws the timeline's lanes. Each draws at most a few things to a pixel, however long the film.

export const LANES = {
  ruler: { top: 0, height: 16 },
  shots: { top: 17, height: 16 },
  filmstrip: { top: 34, height: 40 },
  keyframes: { top: 77, height: 14 },
  coverage: { top: 93, height: 24 },
  rendered: { top: 118, height: 6 },
  scrollbar: { top: 128, height: 10 },
};
const HOLLOW = ["picked", "derived"];
const STATES = ["derived", "picked", "restored", "imported", "painted"]; // the later are drawn over the earlier

/** Gives the filmstrip whatever height the other lanes leave. */
export function fitLanes(height) {
  const extra = height - LANES.scrollbar.top - LANES.scrollbar.height;
  LANES.filmstrip.height += extra;
  for (const lane of Object.values(LANES)) if (lane.top > LANES.filmstrip.top) lane.top += extra;
}

/** Fills a band. A pen is {context, span, use}, where use(name) takes a color from the style sheet. */
export function band({ context, span }, start, stop, { top, height }, gap = 0) {
  const [left, right] = [Math.max(span.x(start), -2), Math.min(span.x(stop), span.width + 2)];
  if (right > left) context.fillRect(left, top, Math.max(right - left - gap, 1), height);
}

export function drawRuler(pen, marked) {
  const { context, span, use } = pen;
  if (marked) {
    use("marked");
    band(pen, ...marked, LANES.ruler);
  }
  const power = 10 ** Math.max(Math.floor(Math.log10(80 / span.pixels)), 0);
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power * span.pixels >= 60);
  use("writing");
  for (let frame = Math.floor(span.start / step) * step; frame < span.stop; frame += step) {
    context.fillRect(span.x(frame), 4, 1, LANES.ruler.height - 4);
    context.fillText(frame.toLocaleString("en"), span.x(frame) + 4, 12);
  }
}

export function drawShots(pen, shots) {
  const { context, span, use } = pen;
  const { top, height } = LANES.shots;
  use("shot");
  band(pen, 0, span.frames, LANES.shots);
  let lastCut = -Infinity;
  shots.forEach(({ start, stop, note }, index) => {
    if (stop < span.start || start > span.stop) return;
    if (note) {
      use("apart");
      band(pen, start, stop, LANES.shots);
    }
    const [left, right] = [span.x(start), span.x(stop)];
    const [from, words] = [Math.max(left, 0) + 8, `shot ${index + 1}${note ? `: ${note}` : ""}`];
    if (right - from > 40) {
      use("bright");
      context.fillText(context.measureText(words).width < right - from ? words : index + 1, from, top + 12);
    }
    if (!start || left - lastCut < 4) return;
    const roomy = Math.min(right - left, left - lastCut) > 12;
    use(roomy ? "cut" : "writing");
    context.fillRect(left - (roomy ? 2 : 0), top, roomy ? 4 : 1, height);
    if (roomy) context.fillRect(left - 1, top, 2, height + LANES.filmstrip.height + 1);
    lastCut = left;
  });
}

export function drawKeyframes({ context, span, use }, keyframes) {
  const visible = keyframes.filter(([frame]) => frame + 1 > span.start && frame < span.stop);
  const { top, height } = LANES.keyframes;
  const [radius, crowded] = [height / 2 - 1, visible.length > span.width / 8];
  for (const state of STATES) {
    let last = -Infinity;
    context.beginPath();
    for (const [frame] of visible.filter((keyframe) => keyframe[1] === state)) {
      const x = span.x(frame + 0.5);
      if (x - last < 3) continue;
      last = x;
      // In a crowd, all but the user's own shrink to ticks.
      const [across, down] = crowded && STATES.indexOf(state) < 3 ? [0.1, radius / 2] : [radius, radius];
      context.moveTo(x, top + height / 2 - down);
      for (const [right, below] of [[1, 0], [0, 1], [-1, 0]]) {
        context.lineTo(x + right * across, top + height / 2 + below * down);
      }
      context.closePath();
    }
    use(state);
    context.stroke();
    if (!HOLLOW.includes(state)) context.fill();
  }
}

/** Draws the coverage graph. Where frames share a pixel, it shows the weakest of them. */
export function drawCoverage({ context, span, use }, { all, own }) {
  const { top, height } = LANES.coverage;
  const step = Math.max(Math.floor(1 / span.pixels), 1);
  for (const [name, strip] of [["covered", all], ["covered-own", own]]) {
    context.beginPath();
    context.moveTo(0, top + height);
    for (let frame = Math.floor(span.start / step) * step; frame < Math.min(span.stop, strip.length); frame += step) {
      const y = top + height * (1 - Math.min(...strip.subarray(frame, frame + step)) / 255);
      context.lineTo(span.x(frame), y);
      context.lineTo(span.x(frame + step), y);
    }
    context.lineTo(span.width, top + height);
    use(name);
    context.fill();
  }
}

export function drawWeakest(pen, stretch) {
  pen.use("weakest");
  if (stretch) band(pen, ...stretch, { top: LANES.coverage.top, height: 2 });
}

export function drawRendered(pen, film) {
  for (const [name, runs] of [["shot", [[0, film.frames]]], ["stale", film.stale], ["rendered", film.rendered]]) {
    pen.use(name);
    for (const run of runs) band(pen, ...run, LANES.rendered);
  }
}

/** Fades what is trimmed away, in every lane. */
export function drawTrim(pen, [start, stop]) {
  const lanes = { top: LANES.shots.top, height: LANES.scrollbar.top - LANES.shots.top };
  pen.use("trimmed");
  band(pen, 0, start, lanes);
  band(pen, stop, pen.span.frames, lanes);
}

/** Draws a curve for each list of values over the filmstrip, all on one scale. */
export function drawCurves(pen, curves) {
  const { context, span, use } = pen;
  const { top, height } = LANES.filmstrip;
  const step = Math.max(Math.floor(1 / span.pixels), 1);
  const first = Math.floor(span.start / step) * step;
  const frames = Array.from({ length: Math.ceil(span.length / step) + 1 }, (_, index) => first + index * step);
  const sampled = curves.map((valueAt) => frames.map((frame) => valueAt(frame) ?? NaN));
  const values = sampled.flat().filter(Number.isFinite);
  if (!values.length) return;
  const [least, most] = [Math.min(...values), Math.max(...values)];
  use("shade");
  band(pen, 0, span.frames, LANES.filmstrip);
  sampled.forEach((curve, index) => {
    use(index === curves.length - 1 ? "imported" : "bright");
    context.beginPath();
    curve.forEach((value, at) => {
      const y = top + height - 3 - (value - least) / (most - least || 1) * (height - 6);
      context[Number.isFinite(curve[at - 1]) ? "lineTo" : "moveTo"](span.x(frames[at] + 0.5), y);
    });
    context.stroke();
  });
}

/** Returns the left end and width of the scrollbar's thumb. */
export function thumb(span) {
  const width = Math.max(span.width * span.length / span.frames, 24);
  return [(span.width - width) * span.start / (span.frames - span.length || 1), width];
}

export function drawScrollbar({ context, span, use }) {
  if (span.length === span.frames) return;
  const [left, width] = thumb(span);
  use("thumb");
  context.beginPath();
  context.roundRect(left, LANES.scrollbar.top + 2, width, LANES.scrollbar.height - 4, 3);
  context.fill();
}
