// The waveform: for each column of the picture, how much of each channel lies at each level, with white at the top.

const ROWS = 144; // of the picture that are measured
const GLOW = 28; // that each pixel adds
const GRATICULE = 44;

const sampler = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

export function drawWaveform(canvas, picture) {
  const { width, height } = canvas;
  Object.assign(sampler.canvas, { width, height: ROWS });
  sampler.imageSmoothingEnabled = false; // or the extremes would be averaged away
  sampler.drawImage(picture, 0, 0, width, ROWS);
  const [{ data: pixels }, trace] = [sampler.getImageData(0, 0, width, ROWS), new ImageData(width, height)];
  const rowOf = (level) => Math.round((1 - level / 255) * (height - 1)) * width * 4;
  for (const level of [0, 64, 128, 191, 255]) trace.data.fill(GRATICULE, rowOf(level), rowOf(level) + width * 4);
  for (let index = 0; index < pixels.length; index += 1) trace.data[rowOf(pixels[index]) + index % (width * 4)] += GLOW;
  for (let index = 3; index < trace.data.length; index += 4) trace.data[index] = 255;
  canvas.getContext("2d").putImageData(trace, 0, 0);
}
