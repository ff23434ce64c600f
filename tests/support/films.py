"""Make films whose every frame is known, and read results back, without the product's own reader or writer."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from PIL import Image
from skimage import data

from sparkui import restore

WIDTH, HEIGHT = 96, 64
PATCH = (200, 60, 30)
BEEP = 0.25  # seconds after the first frame
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def pan(photograph, count, scale=1, step=2):
    """A slow pan. At any scale it shows the same views, so scale 4 is the truth behind scale 1."""
    views = [photograph[40 : 40 + 4 * HEIGHT, step * n : step * n + 4 * WIDTH] for n in range(count)]
    size = (WIDTH * scale, HEIGHT * scale)
    return np.stack([cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in views])


def gray(frames):
    return (frames @ np.array([0.299, 0.587, 0.114])).round().astype(np.uint8)[..., None].repeat(3, axis=-1)


def two_shots(first, second):
    return gray(np.concatenate([pan(data.astronaut(), first), pan(data.coffee(), second)]))


def numbered_frames(count):
    """Each shows its number in binary along the top, and PATCH at the bottom left."""
    frames = pan(data.coffee(), count, step=1)
    for number, frame in enumerate(frames):
        frame[:8] = np.repeat([40 + 170 * (number >> bit & 1) for bit in range(6)], 16)[None, :, None]
        frame[-16:, :32] = PATCH
    return frames


def number_of(frame):
    """Takes levels or pictures, at any scale."""
    scale = frame.shape[1] // WIDTH
    bits = frame[4 * scale, 8 * scale :: 16 * scale, 1] > frame.max() / 2
    return int(bits @ (1 << np.arange(6)))


def weave(tops, bottoms):
    frames = np.stack(list(bottoms))
    frames[:, ::2] = np.stack(list(tops))[:, ::2]
    return frames


def pulled_down(frames, phase=0):
    fields = np.repeat(np.arange(len(frames)), np.resize([2, 3], len(frames)))[2 * phase :]
    return weave(frames[fields[::2]], frames[fields[1::2]])


def save_video(file, frames, codec="libx264", options=None, pixels="yuv420p", times=None, sound=None, **settings):
    """`times` are in seconds.

    `settings` are rate, matrix, tagged, transfer, pixel_shape, degrees, mirrored, timecode, sound_start, sound_rate.
    """
    rate = Fraction(settings.get("rate", 25))
    times = times or [number / rate for number in range(len(frames))]
    with av.open(str(file), "w") as output:
        stream = output.add_stream(codec, rate, options or ({"crf": "10"} if codec == "libx264" else {"qmax": "2"}))
        stream.height, stream.width = frames.shape[1:3]
        stream.pix_fmt = pixels
        if settings.get("tagged"):
            stream.codec_context.colorspace = {"ITU709": 1, "ITU601": 6}[settings["matrix"]]
        if "transfer" in settings:
            stream.codec_context.color_primaries, stream.codec_context.color_trc = 9, settings["transfer"]
        if "pixel_shape" in settings:
            stream.codec_context.sample_aspect_ratio = settings["pixel_shape"]
        if "degrees" in settings:
            stream.set_display_rotation(settings["degrees"], hflip=settings.get("mirrored", False))
        if "timecode" in settings:
            stream.metadata["timecode"] = settings["timecode"]
        packets = _beep(output, sound, times, settings) if sound else []
        for levels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(levels, format="rgb24" if levels.dtype == np.uint8 else "rgb48le")
            frame = frame.reformat(format=pixels, dst_colorspace=settings.get("matrix"), interpolation=EXACT)
            frame.pts, frame.time_base = int(time * rate), 1 / rate
            packets += stream.encode(frame)
        output.mux(sorted(packets + stream.encode(None), key=lambda packet: (packet.dts or 0) * packet.time_base))
    return file


def _beep(output, codec, times, settings):
    start, rate = settings.get("sound_start", times[0]), settings.get("sound_rate", 48000)
    stream = output.add_stream(codec, rate, layout="mono")
    since = np.arange(int((times[-1] - start) * rate)) / rate + float(start - times[0]) - BEEP
    wave = 0.8 * np.sin(6283 * since) * ((since > 0) & (since < 0.1))
    samples = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
    samples.sample_rate, samples.time_base, samples.pts = rate, Fraction(1, rate), int(start * rate)
    return stream.encode(samples) + stream.encode(None)


def joined(file, parts):
    """Byte for byte, as on a tape."""
    file.write_bytes(b"".join(part.read_bytes() for part in parts))
    return file


def copy(source, name, **options):
    """Export a film beside itself, with nothing done to its pictures."""
    return restore(source, source.with_name(name), **{"engine": "bypass", "scale": 1} | options)


def save_folder(folder, frames):
    folder.mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"scan {number + 1}.png")
    return folder


def save_picture(file, levels):
    Image.fromarray(levels).save(file)
    return file


def read_folder(folder):
    return np.stack([np.asarray(Image.open(file)) for file in sorted(folder.glob("*.png"))])


def read_video(file, pixels="rgb24"):
    with av.open(str(file)) as container:
        return np.stack([frame.to_ndarray(format=pixels, interpolation=EXACT) for frame in container.decode(video=0)])


def frame_times(file):
    with av.open(str(file)) as container:
        return [frame.time for frame in container.decode(video=0)]


def beep_times(file, counting=False):
    """When each loud sound starts. With `counting`, a player goes by the samples before it, and not by its stamp."""
    loud, counted = [], None
    with av.open(str(file)) as container:
        for frame in container.decode(audio=0):
            start = counted if counting and counted is not None else frame.time
            for block in av.AudioResampler("flt", "mono").resample(frame):
                loud += list(start + np.flatnonzero(np.abs(block.to_ndarray()[0]) > 0.3) / frame.rate)
            counted = start + frame.samples / frame.rate
    return [snapshot for before, snapshot in zip([-9, *loud], loud, strict=False) if snapshot - before > 0.1]


def beep_delay(file):
    """Seconds from the first frame to the first loud sound."""
    return next((time - frame_times(file)[0] for time in beep_times(file)), None)


def sound_packets(file):
    with av.open(str(file)) as container:
        return [bytes(packet) for packet in container.demux(audio=0) if packet.size]


def psnr(frames, truth):
    return 10 * np.log10(255**2 / np.mean((frames.astype(float) - truth) ** 2))


def colorfulness(frames):
    """The mean spread between a pixel's channels, in levels."""
    return np.ptp(frames[..., :3].astype(float), axis=-1).mean()


def with_extras(video, file, subtitles="subrip", content=b"Gr\xc3\xbc\xc3\x9f Gott"):
    with av.open(str(video)) as source, av.open(str(file), "w") as output:
        tracks = {track.index: output.add_stream_from_template(track) for track in source.streams}
        words = output.add_mux_stream(subtitles, time_base=Fraction(1, 1000))
        words.metadata["language"] = "ger"
        chapter = {"id": 1, "start": 0, "end": 400, "time_base": Fraction(1, 1000), "metadata": {"title": "Reel 1"}}
        output.set_chapters([chapter])
        line = av.Packet(content)
        line.pts, line.dts, line.duration, line.time_base, line.stream = 200, 200, 150, Fraction(1, 1000), words
        output.mux(line)
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = tracks[packet.stream.index]
            output.mux(packet)
    return file


def passing_ball(count, step=5):
    """An orange rolls over the astronaut's shelves, at twice the usual size. Returns the frames and its masks."""
    frames, masks = np.stack([cv2.resize(data.astronaut()[:340], (2 * WIDTH, 2 * HEIGHT))] * count), []
    rows, columns = np.ogrid[: 2 * HEIGHT, : 2 * WIDTH]
    for number, frame in enumerate(frames):
        across, down = columns - 30 - step * number, rows - 70
        masks.append(mask := np.hypot(across, down) < 22)
        light = 1 - np.hypot(across + 8, down + 8) / 70 + 0.06 * np.sin(across / 2) * np.cos(down / 2)
        frame[mask] = (light[..., None] * (235, 130, 30)).clip(0, 255)[mask]
    return frames, np.stack(masks)
