"""Do what a plan lacks: make its keyframes' pictures, hand its segments to a renderer, and encode any parts."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod

from engines.errors import UserError
from sparkui.files import discard, is_whole
from sparkui.media.pictures import is_whole_png
from sparkui.render.estimate import BYTES_A_PIXEL, Chore, estimate, learn_pace, pending
from sparkui.render.export.parts import Encoding, Part, PartWriter, claim_parts, lay_out_parts
from sparkui.render.film import Film
from sparkui.render.plan import Plan, Segment, ShotPlan
from sparkui.render.progress import Progress, Report
from sparkui.render.renderer import Renderer
from sparkui.render.storage import claim, make_room, note_use, read_limit

EVICTIONS = 20  # in the time that it takes to fill the cache


def do_work(whole: Plan, renderer: Renderer, encoding: Encoding | None, report: Report, preface: str) -> None:
    """`preface` goes before the other notes on the render."""
    (plan, parts), began = secure(whole, encoding), time.monotonic()
    chores = pending(plan)
    if not encoding:  # so that no engine is loaded twice; parts need theirs in the film's order
        chores.sort(key=lambda chore: chore.shot.treatment.choice.key)
    if refusal := (cost := estimate(plan, chores, encoding)).refusal:
        raise UserError(refusal)
    summaries = dict.fromkeys(f"Plan: {treatment.fit.summary}." for treatment in plan.treatments if treatment.fit)
    note = " ".join(filter(None, [preface, *summaries, *plan.notes]))
    meter = _Meter(report, Progress("Rendering", 0, sum(chore.cost for chore in chores), "", note, str(cost)))
    with PartWriter(whole, encoding, parts) as writer:
        renderer.render(plan, _readied(plan, chores, writer, meter), meter.advance)
        learn_pace(plan, chores, time.monotonic() - began)
        writer.finish(report)
    if encoding:
        claim(plan.film.cache, ())
    if chores or parts:
        make_room(plan.film.cache)


def secure(plan: Plan, encoding: Encoding | None) -> tuple[Plan, list[Part]]:
    """Claim what is needed of the cache, and throw out what is damaged. The plan is cut to the parts that it lacks."""
    parts = []
    if encoding:
        parts = lay_out_parts(plan, encoding)
        claim_parts(plan, encoding, parts)
        parts = [part for part in parts if not is_whole(part.path, thorough=True)]
        wanted = {segment.path for part in parts for segment in part.segments}
        plan = plan.with_only(lambda segment: segment.path in wanted)
    _claim(plan.film, plan.segments)
    for part in (each for each in parts if each.path.exists()):
        discard(part.path)
    # A segment's frames have checksums of their own, which are checked as they are read.
    for segment in (each for each in plan.segments if each.path.exists() and not is_whole(each.path)):
        discard(segment.path)
    for shot in plan.shots:
        _discard_damaged_steps(shot)
    note_use(segment.path for segment in plan.segments)
    return plan, parts


def _discard_damaged_steps(shot: ShotPlan) -> None:
    """Only pictures that something is yet to be made from are read, so that this costs less than the render does."""
    wanted = {
        picture for segment in shot.segments if not segment.path.exists() for picture in segment.keyframes.values()
    }
    for step in reversed(shot.steps):
        if step.path in wanted and step.path.exists() and not is_whole_png(step.path):
            discard(step.path)
        if not step.path.exists():
            wanted.update(step.needs)


@dataclass
class _Meter:
    report: Report
    progress: Progress
    shot: str = ""

    def advance(self, frames: int = 0, /, detail: str = "") -> None:
        where = f"{self.shot}, {detail}" if detail else self.shot
        self.progress = replace(self.progress, done=self.progress.done + frames, detail=where)
        self.report(self.progress)


def _readied(plan: Plan, chores: list[Chore], writer: PartWriter, meter: _Meter) -> Iterator[Segment]:
    """Each segment once its keyframes are made, and there is room for it."""
    film, evicted = plan.film, 0
    between_evictions = read_limit() / EVICTIONS / (prod(plan.size) * BYTES_A_PIXEL[film.source.deep])
    for chore in chores:
        meter.shot = plan.name_shot(chore.shot)
        meter.advance()
        if not isinstance(chore.item, Segment):
            chore.item.do()
            meter.advance(chore.cost)
            continue
        writer.keep_up(meter.advance)
        if meter.progress.done - evicted > between_evictions:
            if writer.unwritten:  # what is in a part already may go
                _claim(film, (segment for part in writer.unwritten for segment in part.segments))
            make_room(film.cache)
            evicted = meter.progress.done
        yield chore.item


def _claim(film: Film, segments: Iterable[Segment]) -> None:
    claim(film.cache, (path for segment in segments for path in (segment.path, segment.workings)))
