"""Score a model on held-out footage, by running it as `sparkui restore` does."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from engines.contract import Engine, Request, Restore
from engines.imaging.pixels import Picture, Size, resize
from engines.runtime.hardware import measure
from engines.training.course import Pair
from sparkui.common.progress import Report, with_progress
from sparkui.media.lettering import make_tag, put_tag
from sparkui.media.pictures import Levels, encode, from_levels, to_levels
from sparkui.media.source import ColorTags
from sparkui.scoring import FullScore, mean_score, score_frames
from sparkui.training.footage import SHORTEST
from sparkui.training.material import Footage
from sparkui.training.plan import TrainingPlan, weights_in

SMALL_COUNT, LARGE_COUNT = 16, 3  # of examples, for our own networks and for the slow ones
SAMPLES = 4


def held_out_pairs(plan: TrainingPlan, footage: Footage) -> list[Pair]:
    count = LARGE_COUNT if plan.course.bulk else SMALL_COUNT
    return [footage.pair(SHORTEST, np.random.default_rng(number)) for number in range(count)]


def judge(
    plan: TrainingPlan, weights: Path, pairs: list[Pair], stage: str, report: Report
) -> tuple[FullScore, list[Picture]]:
    """Return the mean score, and the middle frame of each of the first few results. Keyframes are not scored."""
    model, scores, samples = plan.course.model, list[FullScore](), []
    config = replace(plan.start, weights=weights_in(plan.course, weights))

    @lru_cache(maxsize=1)
    def load(size: Size, scale: int) -> Restore:
        if isinstance(model, Engine):
            load.cache_clear()  # two copies of a large engine would not fit
            return model.load(replace(config, size=size, scale=scale, hardware=measure()))
        upscale = model.load(config.weights, config.options)
        return lambda request: (upscale(frame, scale) for frame in request.frames)

    def restored() -> Iterator[Picture]:
        for pair in with_progress(pairs, stage, len(pairs), report):
            frames, last = list(from_levels(pair.source)), len(pair.source) - 1
            keyframes = {end: from_levels(pair.truth[end]) for end in (0, last) if plan.course.guided}
            request = Request(frames, keyframes, pair.scale, guidance=float(plan.course.guided))
            results = list(load(Size.of(frames[0]), pair.scale)(request))
            samples.append(results[len(results) // 2])
            yield from results[1:-1]

    truths = (truth for pair in pairs for truth in from_levels(pair.truth[1:-1]))
    scores += filter(None, score_frames(restored(), truths, perceptual=bool(plan.setup.dists)))
    return mean_score(scores)._replace(flicker=None), samples[:SAMPLES]


def write_samples(folder: Path, pairs: list[Pair], befores: list[Picture], afters: list[Picture]) -> None:
    folder.mkdir()
    for number, (pair, before, after) in enumerate(zip(pairs, befores, afters, strict=False), start=1):
        source, truth = (from_levels(part[len(part) // 2]) for part in (pair.source, pair.truth))
        pictures = {"Source": resize(source, Size.of(truth)), "Before": before, "After": after, "Truth": truth}
        (folder / f"{number}.png").write_bytes(encode(_labelled(pictures)))


def _labelled(pictures: dict[str, Picture]) -> Levels:
    for label, picture in pictures.items():
        put_tag(picture, make_tag(label, Size.of(picture), ColorTags()))
    return to_levels(np.hstack([*pictures.values()]), deep=False)
