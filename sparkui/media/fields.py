"""Tell progressive, interlaced and telecined film apart, and make frames of fields, with FFmpeg's filters."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, count, islice, pairwise
from typing import NamedTuple

import av

from sparkui.media.seeking import Frames
from sparkui.media.transform import FIELDS, Fields

NTSC = Fraction(30000, 1001)
SAMPLES, SAMPLE_LENGTH = 4, 15  # runs of frames, across the film
MOST_SAMPLES = 200  # in looking for changes along it
LEAST_MOTION = 1  # the mean change of brightness, in 8-bit levels
CYCLE, KEPT = 5, 4  # of 3:2 pulldown
LEAST_EVIDENCE = 8  # frames
PARITY = {"top": "tff", "bottom": "bff"}


class Finding(NamedTuple):
    fields: Fields
    order: Fields  # top or bottom, which pulldown has too


class _Sample(NamedTuple):
    """What idet makes of each frame in a run."""

    orders: Counter[str]
    repeats: Counter[str]
    moves: bool  # between every two frames


def find_fields(frames: Frames, length: int, rate: Fraction, flagged: Finding) -> Finding:
    """Detect interlacing or pulldown from the pictures. Flags are often wrong, so they only settle doubt."""
    if not _may_have_fields(rate, flagged):
        return flagged
    orders, repeats = Counter[str](), Counter[str]()
    starts = sorted({max(length - SAMPLE_LENGTH, 0) * (2 * part + 1) // (2 * SAMPLES) for part in range(SAMPLES)})
    for start in starts if length > 2 * SAMPLE_LENGTH else starts[:1]:
        sample = _sample(frames, start, rate)
        orders, repeats = orders + sample.orders, repeats + sample.repeats
    combed, contrary = sorted((orders["tff"], orders["bff"]), reverse=True)
    seen: Fields = "top" if orders["tff"] >= orders["bff"] else "bottom"
    order = seen if combed >= max(3 * contrary, LEAST_EVIDENCE) else flagged.order
    if _is_pulldown(repeats, rate):
        return Finding("telecine", order)
    if flagged.fields == "progressive":
        interlaced = combed >= max(0.8 * orders.total(), 10 * contrary, LEAST_EVIDENCE)
    else:
        interlaced = orders["progressive"] <= max(combed, orders.total() / 2)
    return Finding(order if interlaced else "progressive", order)


def cadence_changes(frames: Frames, length: int, rate: Fraction, flagged: Finding, handled: Fields) -> dict[int, str]:
    """Return the name of each cadence by the frame near which it begins, or nothing if no change does harm."""
    if not _may_have_fields(rate, flagged):
        return {}
    changes: dict[int, Fields] = {}
    for start in range(0, length - SAMPLE_LENGTH + 1, max(2 * SAMPLE_LENGTH, length // MOST_SAMPLES)):
        kind = _sure_cadence(_sample(frames, start, rate), rate)
        is_harmless = kind == "progressive" and handled in PARITY  # and slow motion often passes for it
        if kind and not is_harmless and kind != next(reversed(changes.values()), None):
            changes[start] = kind
    return {start: FIELDS[kind] for start, kind in changes.items()} if len(changes) > 1 else {}


def _may_have_fields(rate: Fraction, flagged: Finding) -> bool:
    return flagged.fields != "progressive" or round(rate) in (25, 30)  # the rates of television


def _sample(frames: Frames, start: int, rate: Fraction) -> _Sample:
    run = islice(frames(start), SAMPLE_LENGTH)
    judged = list(_filtered(run, rate, [("idet", "")]))[1:-1]  # the ends lack a neighbor
    small = [frame.to_ndarray(width=64, height=48, format="gray").astype(int) for frame in judged]
    return _Sample(
        Counter(frame.metadata["lavfi.idet.single.current_frame"] for frame in judged),
        Counter(frame.metadata["lavfi.idet.repeated.current_frame"] for frame in judged),
        all(abs(one - other).mean() > LEAST_MOTION for one, other in pairwise(small)),
    )


def _is_pulldown(repeats: Counter[str], rate: Fraction) -> bool:
    """Return whether one top and one bottom field repeat in five frames. Only NTSC counts, never 25 fps."""
    return abs(rate - NTSC) < 0.1 and min(repeats["top"], repeats["bottom"]) >= max(repeats.total() / 10, 2)


def _sure_cadence(sample: _Sample, rate: Fraction) -> Fields | None:
    """Return the cadence of one run of frames, or None if that is in doubt, as in a still scene."""
    if _is_pulldown(sample.repeats, rate):
        return "telecine"
    if not sample.moves or sample.repeats["neither"] < sample.repeats.total():
        return None
    kinds: dict[str, Fields] = {"tff": "top", "bff": "bottom", "progressive": "progressive"}
    return next((kind for name, kind in kinds.items() if sample.orders[name] >= 0.9 * sample.orders.total()), None)


def frame_times(times: Sequence[Fraction], rate: Fraction, fields: Fields) -> tuple[Fraction, ...]:
    """Return the times of the frames once fields are undone. Each field of interlaced video becomes a frame."""
    spans = list(pairwise([*times, times[-1] + 1 / rate]))
    if fields in ("top", "bottom"):
        return tuple(time for start, stop in spans for time in (start, (start + min(stop, start + 1 / rate)) / 2))
    if fields == "telecine":
        places = (Fraction(frame * CYCLE, KEPT) for frame in range(max(len(times) * KEPT // CYCLE, 1)))
        return tuple(times[int(at)] + at % 1 * (spans[int(at)][1] - times[int(at)]) for at in places)
    return tuple(times)


def rate_after(rate: Fraction, fields: Fields) -> Fraction:
    return rate * {"progressive": Fraction(1), "telecine": Fraction(KEPT, CYCLE)}.get(fields, Fraction(2))


def whole_frames(stored: Frames, rate: Fraction, fields: Fields, order: Fields, start: int) -> Iterator[av.VideoFrame]:
    """Return progressive frames from `start`. The filters begin early, so no frame depends on `start`."""
    if fields == "progressive":
        return stored(start)
    if fields == "telecine":
        # What is still combed after matching, as at an edit, is deinterlaced. The defaults take detail for combing.
        matching = f"order={PARITY[order]}:mode=pc:cthresh=20:combpel=120"
        filters = [("fieldmatch", matching), ("bwdif", "mode=send_frame:deint=interlaced"), ("decimate", "")]
        cycle = max(start // KEPT - 1, 0)
        return islice(_filtered(stored(cycle * CYCLE), rate, filters), start - cycle * KEPT, None)
    first, parity = max(start // 2 - 1, 0), PARITY[fields]
    frames = _filtered(stored(first), rate, [("bwdif", f"mode=send_field:parity={parity}")])
    return islice(frames, start - 2 * first, None)


def _filtered(
    frames: Iterable[av.VideoFrame], rate: Fraction, filters: list[tuple[str, str]]
) -> Iterator[av.VideoFrame]:
    frames = iter(frames)
    first, graph = next(frames), av.filter.Graph()
    layout = f"video_size={first.width}x{first.height}:pix_fmt={first.format.name}:pixel_aspect=1"
    color = f"colorspace={int(first.colorspace)}:range={int(first.color_range)}"
    graph.link_nodes(
        graph.add("buffer", f"{layout}:{color}:time_base={1 / rate}:frame_rate={rate}"),
        *(graph.add(name, settings) for name, settings in filters),
        graph.add("buffersink"),
    ).configure()
    for number, frame in zip(count(), chain([first], frames, [None]), strict=False):
        if frame is not None:
            frame = frame.reformat(first.width, first.height, first.format.name)
            frame.pts, frame.time_base = number, 1 / rate
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while isinstance(result := graph.pull(), av.VideoFrame):
                yield result
