"""A project's scores against its ground truth, kept in the cache under what they were measured on."""

from functools import lru_cache
from pathlib import Path

from engines.errors import UserError
from sparkui.common.files import load_json, save_json
from sparkui.common.progress import Report, with_progress
from sparkui.compare.sides import list_sides, plan_of, read_side
from sparkui.render.result import is_listed
from sparkui.scoring import FullScore, check_comparable, score_frames
from sparkui.workbench.snapshot import Snapshot

Scores = list[FullScore | None]


def score_sides(snapshot: Snapshot, perceptual: bool, report: Report) -> int:
    """Score whatever is rendered of every side, and return how many there were."""
    if not snapshot.truth:
        raise UserError("There is no ground truth to score against. Add one under Takes.")
    check_comparable(snapshot.film.source, truth := snapshot.truth.source)
    frames, files = range(len(truth)), score_files(snapshot)
    for side, file in files.items():
        if load_json(target := with_distances(file) if perceptual else file, Scores) is None:
            scores = score_frames(read_side(snapshot, side, frames), truth.read(frames), target == with_distances(file))
            stage = f"Scoring {list_sides(snapshot)[side]}"
            save_json(target, list(with_progress(scores, stage, len(frames), report)))
    return len(files)


def score_files(snapshot: Snapshot) -> dict[str, Path]:
    """Return the path of the scores of each side that has anything to score."""
    if not snapshot.truth:
        return {}
    present, truth = snapshot.film.listing("segments", "tracks"), snapshot.truth.source.fingerprint
    files = {"source": snapshot.film.cached("scores", truth)}
    for side in list_sides(snapshot).keys() - {"unprepared", "source", "truth"}:
        plan = plan_of(snapshot, side)
        if plan and (rendered := [plan.finished_key(each) for each in plan.segments if is_listed(each, present)]):
            files[side] = snapshot.film.cached("scores", truth, rendered)
    plain = {side: files[side].with_suffix(".json") for side in list_sides(snapshot) if side in files}
    return {side: with_distances(file) if with_distances(file).exists() else file for side, file in plain.items()}


def with_distances(file: Path) -> Path:
    """Return the path of the same scores with LPIPS and DISTS."""
    return file.with_stem(file.stem.removesuffix("-perceptual") + "-perceptual")


@lru_cache(maxsize=16)
def read_scores(file: Path) -> Scores:
    return load_json(file, Scores) or []
