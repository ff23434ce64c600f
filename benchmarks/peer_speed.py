"""Time Lite against Real-ESRGAN's compact network on every frame, in one run, from frames in memory to the same."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import torch
from quality import read
from spandrel.architectures.Compact import Compact

from engines.contract import EngineConfig, Request
from engines.imaging.pixels import Size
from engines.lite import LITE
from sparkui.keyframes.placing import FRAMES_A_KEYFRAME
from sparkui.models.upscalers import resolve_upscaler
from sparkui.models.weights import installed_weights

SCALE, ROUNDS = 4, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    frames = read(parser.parse_args().clip)
    lite = LITE.load(EngineConfig(installed_weights(LITE), LITE.options(), Size.of(frames[0]), SCALE))
    upscale, compact = resolve_upscaler("bundled", {}).upscale, Compact(num_feat=64, num_conv=32, upscale=SCALE).eval()
    places = range(FRAMES_A_KEYFRAME // 2, len(frames), FRAMES_A_KEYFRAME)
    keyframes = {frame: upscale(frames[frame], SCALE) for frame in places}

    @torch.inference_mode()
    def peer() -> object:
        return [compact(torch.from_numpy(frame).permute(2, 0, 1)[None]) for frame in frames]

    contenders: dict[str, Callable[[], object]] = {
        "compact": peer,
        "Lite, making its keyframes": lambda: list(
            lite(Request(frames, {frame: upscale(frames[frame], SCALE) for frame in places}, SCALE, 1))
        ),
        "Lite, given keyframes": lambda: list(lite(Request(frames, keyframes, SCALE, 1))),
        "Lite, blind": lambda: list(lite(Request(frames, {}, SCALE, 0))),
    }
    best = dict.fromkeys(contenders, float("inf"))
    for name in [*contenders] * ROUNDS:
        began = time.perf_counter()
        contenders[name]()
        best[name] = min(best[name], time.perf_counter() - began)
    for name, seconds in best.items():
        print(f"{name:28} {len(frames) / seconds:6.1f} frames/s {best['compact'] / seconds:5.1f}×")


if __name__ == "__main__":
    main()
