"""Prove an installation: degrade a known sequence, restore it, and compare the result with the truth."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engines.contract import Accessory, Engine, Model, Tunable
from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, blur, psnr, resize
from engines.runtime.hardware import GB, peak_memory
from sparkui.common.files import sample_folder
from sparkui.common.progress import Report
from sparkui.film.film import Film
from sparkui.media import open_source
from sparkui.media.pictures import read_picture
from sparkui.media.writing import frame_name, write_frames
from sparkui.models.calibration import guesses, save_calibration
from sparkui.models.engines import identify
from sparkui.models.weights import installed_weights
from sparkui.project.keyframes import Keyframe, Version
from sparkui.project.takes import Take
from sparkui.render.result import result_frame
from sparkui.render.run import render

FRAMES, SIZE, SCALE = 9, Size(128, 80), 4
MOST_LOSS = 3  # in dB: invented detail looks right, but can score a little below bicubic
MOST_SHIFT = 5  # in 8-bit levels


@dataclass(frozen=True)
class Findings:
    psnr: float
    bicubic_psnr: float
    shift: float  # of the mean, in the channel where it is largest
    seconds: float
    peak_bytes: int

    @property
    def is_sound(self) -> bool:
        return self.psnr > self.bicubic_psnr - MOST_LOSS and abs(self.shift) < MOST_SHIFT

    def __str__(self) -> str:
        return (
            f"PSNR {self.psnr:.1f} dB, beside {self.bicubic_psnr:.1f} for bicubic; level shift {self.shift:+.1f}; "
            f"{FRAMES} frames of {SIZE.times(SCALE)} in {self.seconds:.1f} s, loading included; "
            f"peak memory {self.peak_bytes / GB:.1f} GB."
        )


def check_weights(model: Model, report: Report) -> str:
    from sparkui.models.download import altered_files  # the hub's client is slow to import

    identify(model, weights := installed_weights(model))
    altered = altered_files(download, weights, report) if (download := model.weights.download) else []
    names = ", ".join(file.name for file in altered)
    remark = f" These files are not the published ones: {names}." if altered else ""
    if isinstance(model, Accessory):
        return f"{model.title} is installed.{remark}"
    findings, best = _calibrate(model, report)
    if not findings.is_sound:
        raise UserError(f"{model.title} gives wrong pictures: {findings}{remark} {model.weights.remedy}")
    if isinstance(model, Engine) and best:
        save_calibration(model, weights, best)
        remark += f" From now on it uses {', '.join(f'{name}={value}' for name, value in best.items())}."
    return f"{model.title} works: {findings}{remark}"


def _calibrate(engine: Tunable, report: Report) -> tuple[Findings, dict[str, str]]:
    """Try the alternatives of each unknown option in turn, and keep whichever comes nearest to the truth."""
    if not isinstance(engine, Engine):  # an upscaler has no such options
        return _restore_known_sequence(engine, {}, report), {}
    best = guesses(engine)
    findings = _restore_known_sequence(engine, best, report)
    for name, alternatives in engine.calibrated_options.items():
        for value in alternatives[1:]:
            if (found := _restore_known_sequence(engine, best | {name: value}, report)).psnr > findings.psnr:
                findings, best = found, best | {name: value}
    return findings, best


def _restore_known_sequence(model: Tunable, options: dict[str, str], report: Report) -> Findings:
    """Restore and score the sequence. A guided engine gets the true first frame, which is not scored."""
    truth, frames = _known_sequence()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_frames(folder / "source", frames, deep=False)
        write_frames(folder / "truth", truth[:1], deep=False)
        film = Film(open_source(folder / "source"), folder, folder)
        keyframe = Keyframe().with_version(Version(picture=f"truth/{frame_name(0)}", origin="imported"))
        take = Take(keyframes={film.time(0): keyframe}).with_settings(engine=model.name, scale=SCALE)
        if not isinstance(model, Engine):
            take = Take().with_picks(film.source.anchors).with_settings(engine="lite", upscaler=model.name, scale=SCALE)
        take, began = take.with_options(model.name, options), time.perf_counter()
        plan = render(film, take, report)
        seconds = time.perf_counter() - began
        result = np.stack([result_frame(plan, frame) for frame in range(1, FRAMES)])
    expected, bicubic = np.stack(truth[1:]), np.stack([resize(frame, SIZE.times(SCALE)) for frame in frames[1:]])
    shifts = 255 * (result - expected).mean(axis=(0, 1, 2), dtype=np.float64)
    hardware = plan.configs[0].resolved.engine_config.hardware
    peak = peak_memory(hardware.device if hardware else "cpu")
    return Findings(psnr(result, expected), psnr(bicubic, expected), max(shifts, key=abs), seconds, peak)


def _known_sequence() -> tuple[list[Picture], list[Picture]]:
    """Return a pan over the sample's keyframe, and the same made small, soft and grainy."""
    photograph, (width, height) = read_picture(sample_folder() / "keyframe.jpg"), SIZE.times(SCALE)
    truth = [photograph[2 * n : 2 * n + height, 5 * n : 5 * n + width].copy() for n in range(FRAMES)]
    grain = np.random.default_rng(0).normal(0, 3 / 255, (FRAMES, SIZE.height, SIZE.width, 1)).astype(np.float32)
    return truth, [resize(blur(picture, 1.2), SIZE) + noise for picture, noise in zip(truth, grain, strict=True)]
