"""Train the bundled networks from a folder of pictures or clips, on a GPU if there is one. See docs/engines.md."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import torch
from training.enlarging import judge_blind, judge_enlarger, make_clips
from training.fusing import judge_fusion, make_pairs
from training.loop import Lesson, train
from training.pool import Pool, examples
from training.textures import at_all_sizes, read_pictures

from engines.lite.blind import Blind
from engines.propagation.fusion import Fusion
from engines.runtime.devices import find_device
from engines.runtime.layers import load_weights, ready_on, save_weights
from engines.runtime.network import Enlarger

FILES = {
    "blind": "lite/blind.safetensors",
    "upscaler": "upscalers/bundled.safetensors",
    "fusion": "propagation/fusion.safetensors",
}
MINUTES = {"blind": 105, "upscaler": 60, "fusion": 40}
HELD_OUT = 20  # one picture in this many is only scored
GPU_BATCH = 16  # times as large as a CPU's


def plan_lesson(name: str, output: Path, larger: int) -> Lesson:
    if name == "blind":
        blind = Blind()
        return Lesson(blind, make_clips, partial(judge_blind, blind, 4 * larger), rate=2.5e-3, reuse=16)
    if name == "upscaler":
        upscaler = Enlarger()
        return Lesson(upscaler, make_clips, partial(judge_enlarger, upscaler, 6 * larger), rate=2e-3, reuse=12)
    for needed in ("blind", "upscaler"):
        if not (output / FILES[needed]).is_file():
            raise SystemExit(f"The fusion network learns from the {needed} one. Train that into {output} first.")
    fusion, blind = Fusion(), ready_on("cpu", load_weights(Blind(), output / FILES["blind"]))
    make = partial(make_pairs, ready_on("cpu", load_weights(Enlarger(), output / FILES["upscaler"])), blind)
    return Lesson(fusion, make, partial(judge_fusion, fusion, 2 * larger), rate=2e-3, reuse=6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="a folder of sharp pictures or clips")
    parser.add_argument("output", type=Path, help="the folder for the weights; `engines` replaces the bundled ones")
    parser.add_argument("--only", choices=FILES, help="train this network and keep the others")
    parser.add_argument("--resume", action="store_true", help="go on from the weights in the output folder")
    parser.add_argument("--minutes", type=float, help=f"for each network, in place of {MINUTES}")
    parser.add_argument("--examples", type=int, default=64, help="how many to score on, and to start from")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)  # its threads do not survive into the processes that make examples
    device = torch.device("cuda" if find_device().kind == "cuda" else "cpu")
    photographs = [at_all_sizes(picture) for picture in read_pictures(arguments.pictures)]
    if len(photographs) < 2:
        raise SystemExit(f"{arguments.pictures} holds too little. Name a folder of sharp pictures or clips.")
    unseen, seen = photographs[::HELD_OUT], [each for index, each in enumerate(photographs) if index % HELD_OUT]
    for name in [arguments.only] if arguments.only else FILES:
        torch.manual_seed(arguments.seed)
        lesson = plan_lesson(name, arguments.output, GPU_BATCH if device.type == "cuda" else 1)
        (file := arguments.output / FILES[name]).parent.mkdir(parents=True, exist_ok=True)
        if arguments.resume:
            lesson = replace(lesson, network=load_weights(lesson.network, file).train(), rate=lesson.rate / 2)
        print(f"Training {file}", flush=True)
        held_out = Pool(examples(partial(lesson.make, unseen), arguments.seed), arguments.examples, device, fixed=True)
        supply = examples(partial(lesson.make, seen), arguments.seed)
        for _ in train(lesson, supply, held_out, 60 * (arguments.minutes or MINUTES[name])):
            save_weights(lesson.network, file)


if __name__ == "__main__":
    main()
