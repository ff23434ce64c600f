"""Train the bundled networks from a folder of pictures or clips, on a GPU if there is one. See docs/engines.md."""

import argparse
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import torch
from training.enlarging import train_enlarger, usable_sizes
from training.fusing import judge_fusion, make_pairs
from training.loop import Lesson, train
from training.pool import Pool, examples
from training.textures import Levels, at_all_sizes, read_pictures

from engines.fusion import Fusion
from engines.layers import save_weights
from engines.network import Network, load_network

FILES = {"blind": "lite/blind.safetensors", "upscaler": "upscalers/bundled.safetensors", "fusion": "fusion.safetensors"}
SIZES = {"blind": (24, 3), "upscaler": (32, 12)}  # channels and blocks
HELD_OUT = 20  # one picture in this many is only scored


def train_fusion(pictures: list[Levels], output: Path, minutes: float, seed: int, device: torch.device) -> None:
    """Its examples are made with the other two networks, which must be in `output` already."""
    make = partial(make_pairs, load_network(output / FILES["upscaler"]), load_network(output / FILES["blind"]))
    photographs = [at_all_sizes(picture) for picture in pictures]
    unseen, seen = photographs[::HELD_OUT], [each for index, each in enumerate(photographs) if index % HELD_OUT]
    batch, checked = (16, 128) if device.type == "cuda" else (2, 8)
    checks = examples(partial(make, unseen), seed)
    held_out = Pool(next(checks), device, checked)
    for example in islice(checks, checked - 1):
        held_out.add(example)
    del checks  # ends its processes
    fusion = Fusion()
    lesson = Lesson("fusion network", fusion, 2e-3, partial(judge_fusion, fusion, batch))
    for _ in train([lesson], examples(partial(make, seen), seed), held_out, 60 * minutes):
        save_weights(fusion, output / FILES["fusion"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="a folder of sharp pictures or clips")
    parser.add_argument("output", type=Path, help="the folder for the weights; `engines` replaces the bundled ones")
    parser.add_argument("--blind-steps", type=int, default=10000, help="0 keeps the one in the output folder")
    parser.add_argument("--upscaler-steps", type=int, default=7000, help="likewise")
    parser.add_argument("--fusion-minutes", type=float, default=8, help="likewise")
    parser.add_argument("--bfloat16", action="store_true", help="faster on CPUs that have it, far slower on the rest")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)  # its threads do not survive into the processes that make examples
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    pictures = list(read_pictures(arguments.pictures))
    usable = usable_sizes(pictures)
    if len(pictures) < 2 or not usable:
        raise SystemExit(
            f"{arguments.pictures} holds too little. Name a folder of pictures or clips over 200 pixels a side."
        )
    for name, steps in (("blind", arguments.blind_steps), ("upscaler", arguments.upscaler_steps)):
        file = arguments.output / FILES[name]
        if steps > 0:
            file.parent.mkdir(parents=True, exist_ok=True)
            torch.manual_seed(arguments.seed)
            network = Network(*SIZES[name]).to(device)
            train_enlarger(network, usable, steps, arguments.seed, arguments.bfloat16)
            save_weights(network, file)
        elif not file.is_file():
            raise SystemExit(f"There is no {file} to keep. Leave out --{name}-steps to train it.")
    if arguments.fusion_minutes > 0:
        torch.manual_seed(arguments.seed)
        train_fusion(pictures, arguments.output, arguments.fusion_minutes, arguments.seed, device)


if __name__ == "__main__":
    main()
