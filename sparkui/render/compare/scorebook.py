"""A project's scores against its ground truth, kept in the cache under what they were measured on."""

from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from engines.errors import UserError
from sparkui.files import read_cached, write_atomically
from sparkui.render.compare.scoring import Score, check_comparable, score_frames
from sparkui.render.compare.sides import list_sides, plan_of, read_side
from sparkui.render.progress import Report, counted
from sparkui.render.workbench.snapshot import Snapshot

Scores = list[Score | None]

_SCORES = TypeAdapter(Scores)


def score_sides(now: Snapshot, report: Report) -> int:
    """Score whatever is rendered of every side, and return how many there were."""
    if not now.truth:
        raise UserError("There is no ground truth to score against. Add one on the Takes tab.")
    check_comparable(now.film.source, truth := now.truth.source)
    frames, files = range(len(truth)), score_files(now)
    for side, file in files.items():
        if read_cached(file, _SCORES.validate_json) is None:
            scores = score_frames(read_side(now, side, frames), truth.read(frames))
            stage = f"Scoring {list_sides(now)[side]}"
            write_atomically(file, _SCORES.dump_json(list(counted(scores, stage, len(frames), report))))
    return len(files)


def score_files(now: Snapshot) -> dict[str, Path]:
    """Where the scores belong of each side that has anything to score."""
    if not now.truth:
        return {}
    present, truth = now.film.listing("segments"), now.truth.source.fingerprint
    files = {"source": now.film.cached("scores", truth)}
    for side in list_sides(now).keys() - {"unprepared", "source", "truth"}:
        segments = plan.segments if (plan := plan_of(now, side)) else []
        found = (each for each in segments if each.path.name in present)
        if rendered := [(each.path.name, each.treatment.settings.mix, each.treatment.settings.grain) for each in found]:
            files[side] = now.film.cached("scores", truth, rendered)
    return {side: files[side].with_suffix(".json") for side in list_sides(now) if side in files}


@lru_cache(maxsize=16)
def read_scores(file: Path) -> Scores:
    return _SCORES.validate_json(file.read_bytes())
