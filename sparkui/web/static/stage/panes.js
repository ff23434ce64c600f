// Lays pictures out for comparison, and draws them through one view.

import { snap } from "./view.js";

export const DIFFERENCE_GAIN = 4;

/** Returns, for each picture, the part of the canvas that it may fill, and where its pane begins. */
export function layOut(layout, count, [width, height], wipe) {
  const [halfway, split, midway] = [snap(width / 2), snap(wipe * width), snap(height / 2)];
  const pane = (clip, origin = [0, 0]) => ({ clip, origin });
  const whole = { size: [width, height], panes: Array(count).fill(pane([0, 0, width, height])) };
  const beside = (top, tall) => [0, halfway].map((left) => pane([left, top, halfway, tall], [left, top]));
  return {
    wipe: { ...whole, panes: [pane([0, 0, split, height]), pane([split, 0, width - split, height])] },
    pair: { size: [halfway, height], panes: beside(0, height) },
    grid: { size: [halfway, midway], panes: [...beside(0, midway), ...beside(midway, midway)] },
  }[layout] ?? whole;
}

/** `rectangle` is where a picture lies in its pane. `smoothing` gives its quality, or null to show square pixels. */
export function drawPanes(context, layout, panes, pictures, rectangle, smoothing) {
  if (layout === "difference" && !pictures.every(Boolean)) return;
  pictures.forEach((picture, index) => {
    if (!picture) return;
    const { clip, origin } = panes[index];
    context.save();
    context.beginPath();
    context.rect(...clip);
    context.clip();
    context.translate(...origin);
    if (layout === "difference" && index) context.globalCompositeOperation = "difference";
    context.imageSmoothingEnabled = Boolean(smoothing(picture));
    context.imageSmoothingQuality = smoothing(picture) ?? "low";
    context.drawImage(drawable(picture), ...rectangle);
    context.restore();
  });
  if (layout === "difference") amplify(context);
  else drawDividers(context, layout, panes);
}

function drawDividers(context, layout, panes) {
  context.fillStyle = layout === "wipe" ? "#fff" : "#000";
  for (const { clip: [left, top, width, height] } of panes) {
    if (left && width > 1) context.fillRect(left - 1, top, 2, height);
    if (top) context.fillRect(left, top - 1, width, 2);
  }
}

/** Amplifies a difference by adding the canvas to itself, which doubles it. */
function amplify(context) {
  context.save();
  context.resetTransform();
  context.globalCompositeOperation = "lighter";
  for (let gain = 1; gain < DIFFERENCE_GAIN; gain *= 2) context.drawImage(context.canvas, 0, 0);
  context.restore();
}

const scratch = new OffscreenCanvas(1, 1);

function drawable(picture) {
  if (!(picture instanceof ImageData)) return picture;
  [scratch.width, scratch.height] = [picture.width, picture.height];
  scratch.getContext("2d").putImageData(picture, 0, 0);
  return scratch;
}
