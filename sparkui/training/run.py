"""A training run, from the user's footage to a folder of weights. Every process of a launch runs it.

The first process alone curates, scores and writes. The others read what it has settled from the workshop.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import fmean

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from pydantic_core import to_json

from engines.contract import Engine, Hardware
from engines.errors import UserError
from engines.imaging.pixels import Size
from engines.runtime.devices import cpu_dtype, find_device
from engines.runtime.hardware import measure
from engines.training.course import Stage
from engines.training.loop import Trainer
from sparkui.common.files import move, remove, scratch_beside, sync
from sparkui.common.hashing import digest, fingerprint
from sparkui.common.notices import log
from sparkui.common.progress import Progress, Report, duration, plural, quiet
from sparkui.media.pictures import is_picture
from sparkui.models.trained import OUTCOME, Outcome
from sparkui.scoring import FullScore
from sparkui.training.curating import Clip, curate, describe_curation, hold_out
from sparkui.training.footage import list_footage, open_film
from sparkui.training.judging import held_out_pairs, judge, write_samples
from sparkui.training.material import MULTIPLE, Footage
from sparkui.training.pairing import match_clips
from sparkui.training.plan import TrainingPlan, find_course, plan_training, share_steps, weights_in
from sparkui.training.request import TrainingRequest
from sparkui.training.workshop import Run, Workshop

LEAST_SIDE = 192  # of good footage, unless the crop is smaller
RECENT = 50  # steps whose mean loss is shown
LONGEST_WAIT = timedelta(days=1)  # of the other processes, while the first curates or scores


def run_training(
    name: str,
    named: Sequence[Path],
    poor: Sequence[Path],
    output: Path,
    request: TrainingRequest,
    only_plan: bool,
    report: Report,
) -> Outcome | None:
    """Return the outcome, or None if only a plan was asked for or this is not the first process."""
    course, workshop = find_course(name), Workshop(output)
    _check_output(output)
    films, accelerator = _list_films(named, poor), _start_accelerator()
    plan, is_first = plan_training(course, request, _hardware(accelerator)), accelerator.is_main_process
    key = digest(name, request, plan.identity, plan.stages, accelerator.num_processes, [*map(_identity, films.items())])
    say, report = (log.info, report) if is_first else (log.debug, quiet)
    say(" ".join(plan.remarks))

    def settle(change: Callable[[Run | None], Run]) -> Run:
        with accelerator.main_process_first():
            run = change(workshop.read_run(key))
            if is_first and not only_plan:
                workshop.save_run(run)
            return run

    with workshop.claimed() if is_first else nullcontext():
        curated = settle(lambda saved: saved or Run(key, _curate(plan, films, report)))
        learned, scored = hold_out([clip for clip in curated.clips if not clip.fault])
        held = plural(sum(clip.length for clip in scored), "frame")
        say(f"{describe_curation(curated.clips)} Of that, {held} are held out, to score on.")
        footage = Footage(learned, plan.crop, request.degradation or course.degradation, request.wear, not course.bulk)
        torch.manual_seed(request.seed)
        trainer = Trainer(course.load(plan.setup), footage, accelerator, request.batch, request.seed)
        paces = [trainer.time_step(stage) for stage in plan.stages]
        timed = replace(curated, steps=_count_steps(plan, request, paces))
        steps = settle(lambda saved: saved if saved and saved.steps else timed).steps
        stages = [replace(stage, steps=count) for stage, count in zip(plan.stages, steps, strict=True)]
        say(_describe_time(stages, paces))
        if only_plan:
            return None
        _train(trainer, stages, workshop, report)
        if not is_first:
            return None
        with scratch_beside(output) as made:
            made.mkdir()
            trainer.lesson.save(made)
            del trainer  # which leaves the device to the engine
            accelerator.free_memory()
            outcome = Outcome(
                course.model.name,
                request.model_dump(mode="json", exclude_defaults=True, exclude={"model"}),
                {stage.name: stage.steps for stage in stages},
                _describe_clips(learned, scored, curated.clips),
                *_score(plan, replace(footage, clips=scored, for_scoring=True), made, report),
            )
            _publish(plan, made, outcome, output)
        remove(workshop.folder)
        return outcome


def _check_output(output: Path) -> None:
    if output.is_file() or any(output.glob("*")):
        raise UserError(f"{output} exists already, and training replaces nothing. Name a new folder.")


def _list_films(named: Sequence[Path], poor: Sequence[Path]) -> dict[Path, Path | None]:
    """Return each film and picture, with its poor copy if it has one."""
    films, copies = ([each.resolve() for path in paths for each in list_footage(path)] for paths in (named, poor))
    if not films:
        raise UserError("There is no video or picture in what was named. Name sharp clips, or folders of them.")
    if poor and (len(copies) != len(films) or any(map(is_picture, [*films, *copies]))):
        raise UserError(
            "Each film needs one poor copy, and neither may be a picture. Give --poor once for each, in order."
        )
    return dict(zip(films, copies, strict=True)) if poor else dict.fromkeys(films)


def _identity(copies: tuple[Path, Path | None]) -> list[object]:
    """Return what stands for a film and its poor copy. Opening them refuses what cannot be read."""
    return [(path, fingerprint([path]) if is_picture(path) else open_film(path).fingerprint) for path in copies if path]


def _start_accelerator() -> Accelerator:
    is_cuda = (device := find_device()).kind == "cuda"
    is_narrow = (device.dtype if is_cuda else cpu_dtype()) == "bfloat16"
    handlers = [
        DistributedDataParallelKwargs(find_unused_parameters=True),
        InitProcessGroupKwargs(timeout=LONGEST_WAIT),
    ]
    return Accelerator(cpu=not is_cuda, mixed_precision="bf16" if is_narrow else "no", kwargs_handlers=handlers)


def _hardware(accelerator: Accelerator) -> Hardware:
    hardware = measure()
    return hardware if accelerator.device.type == "cuda" else replace(hardware, device="cpu", dtype=cpu_dtype())


def _curate(plan: TrainingPlan, films: dict[Path, Path | None], report: Report) -> list[Clip]:
    least, clips = Size(*(min(side, LEAST_SIDE) for side in plan.crop)), list[Clip]()
    for film, poor in films.items():
        found = list(curate(film, least, plan.crop, report))
        clips += match_clips(found, poor, MULTIPLE, report) if poor else found
    learned, scored = hold_out([clip for clip in clips if not clip.fault])
    if not scored or (plan.course.bulk and all(clip.length == 1 for clip in learned)):
        raise UserError(
            f"That is too little footage to learn from and to score on. {describe_curation(clips)} Give a second or "
            f"more of sharp film in which something moves, at least {least} in size."
        )
    return clips


def _describe_time(stages: list[Stage], paces: list[float]) -> str:
    counts = " and ".join(f"{plural(stage.steps, 'step')} of the stage {stage.name}" for stage in stages)
    seconds = sum(stage.steps * pace for stage, pace in zip(stages, paces, strict=True))
    return f"A trial step fits. {counts} will take about {duration(seconds)}, and scoring follows."


def _count_steps(plan: TrainingPlan, request: TrainingRequest, paces: list[float]) -> list[int]:
    usual = [stage.steps for stage in plan.stages]
    if request.minutes:
        return share_steps(plan.stages, round(60 * request.minutes / fmean(paces, usual)))
    return usual if request.steps is None else share_steps(plan.stages, request.steps)


def _train(trainer: Trainer, stages: list[Stage], workshop: Workshop, report: Report) -> None:
    is_first, done, began = trainer.accelerator.is_main_process, 0, 0
    if state := workshop.read_state():
        trainer.load_state(state)
        done = state["done"]
        (log.info if is_first else log.debug)(f"Going on from step {done:,}.")
    trainer.accelerator.wait_for_everyone()  # all have read the state before it is saved again
    for stage in stages:
        losses = list[float]()
        for loss in trainer.steps(stage, done - began) if done < began + stage.steps else ():
            done, losses = done + 1, [*losses[1 - RECENT :], loss]
            if is_first and (workshop.is_save_due or done == began + stage.steps):
                workshop.save_state(trainer.state() | {"done": done})
            report(Progress(f"Learning {stage.name}", done - began, stage.steps, f"loss {fmean(losses):.4f}"))
        began += stage.steps


def _score(plan: TrainingPlan, footage: Footage, made: Path, report: Report) -> list[dict[str, float]]:
    """Return the scores before and after, and write the sample pictures."""
    pairs = held_out_pairs(plan, footage)
    before, befores = judge(plan, plan.start.weights, pairs, "Scoring the start", report)
    after, afters = judge(plan, made, pairs, "Scoring the result", report)
    write_samples(made / "samples", pairs, befores, afters)
    return [*map(_figures, (before, after))]


def _figures(score: FullScore) -> dict[str, float]:
    return {name: round(value, 4) for name, value in score._asdict().items() if value is not None}


def _describe_clips(learned: list[Clip], scored: list[Clip], curated: list[Clip]) -> list[dict[str, object]]:
    uses = [(clip, "learned") for clip in learned] + [(clip, "held out") for clip in scored]
    return [
        {"name": clip.path.name, "frames": [clip.start, clip.stop - 1], "box": clip.box, "use": use}
        | ({"poor frames": [clip.match.start, clip.match.start + clip.length - 1]} if clip.match else {})
        for clip, use in uses + [(clip, f"left out as {clip.fault}") for clip in curated if clip.fault]
    ]


def _publish(plan: TrainingPlan, made: Path, outcome: Outcome, output: Path) -> None:
    if not isinstance(plan.course.model, Engine):  # an upscaler is known by its file's name
        move(weights_in(plan.course, made), made / f"{output.name}.safetensors")
    (made / OUTCOME).write_bytes(to_json(outcome, indent=1))
    for file in made.glob("*.*"):
        sync(file)
    _check_output(output)
    if output.is_dir():
        output.rmdir()
    move(made, output)
