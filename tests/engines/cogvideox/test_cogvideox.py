from functools import partial

import numpy as np
import pytest
from checkpoints import CPU, PARITY, make_checkpoint
from films import numbered_frames, read_folder, save_folder, save_picture

from engines.contract import EngineConfig, Request
from engines.imaging.pixels import Size
from engines.registry import ENGINES
from sparkui import UserError, restore

CASES = sorted(file for name in ("dove", "sparkvsr") for file in (PARITY / name).glob("*.npz"))


def run(name, checkpoint, frames, keyframes, guidance=1.0, scale=4, **given):
    engine = ENGINES[name]
    pictures = {int(index): levels / np.float32(255) for index, levels in keyframes}
    request = Request(list(frames / np.float32(255)), pictures, scale, guidance, **given)
    return np.stack(
        list(
            engine.load(
                EngineConfig(checkpoint, engine.options(), Size.of(frames[0]), scale, "float32", raw=True, hardware=CPU)
            )(request)
        )
    )


@pytest.fixture
def sparkvsr(tmp_path):
    return make_checkpoint(tmp_path / "sparkvsr", "sparkvsr")


@pytest.mark.parametrize("file", CASES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_gives_what_the_authors_code_gives(file, tmp_path):
    case, name = np.load(file), file.parent.name
    keyframes = zip(case["keyframe_indices"], case["keyframes"], strict=True)
    result = run(name, make_checkpoint(tmp_path, name), case["frames"], keyframes, float(case["guidance"]))
    assert np.abs(result - case["expected"] / 65535).max() <= 0.001


def test_a_guidance_map_acts_by_place_and_one_of_a_single_value_is_that_number(sparkvsr):
    frames = numbered_frames(9)[:, :32]
    guided = partial(run, "sparkvsr", sparkvsr, frames, [(0, 255 - frames[0])], scale=1)
    assert np.abs(guided(guidance_maps=[np.full((4, 6), 0.5, np.float32)] * 9) - guided(0.5)).max() < 1e-5
    mapped = guided(guidance_maps=[np.float32([[0, 0, 0, 1, 1, 1]])] * 9)
    from_blind, from_guided = (np.abs(mapped - guided(each)).mean(axis=(0, 1, 3)) for each in (0, 1))
    assert from_blind[:24].mean() < from_guided[:24].mean() / 2
    assert from_guided[-24:].mean() < from_blind[-24:].mean() / 2


def test_raw_restore_gives_the_same_through_files(sparkvsr, tmp_path):
    case = np.load(PARITY / "sparkvsr/frames12.npz")
    references = {7: save_picture(tmp_path / "key.png", case["keyframes"][0])}
    source = save_folder(tmp_path / "in", case["frames"])
    options = {"engine": "sparkvsr", "model": sparkvsr, "dtype": "float32", "raw": True, "keyframes": "none"}
    result = read_folder(restore(source, tmp_path / "out", references=references, **options))
    assert np.abs(result - case["expected"] / 257).max() <= 1


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_padding_is_removed_at_every_scale(scale, tmp_path):
    frames, checkpoint = numbered_frames(2)[:, :14, :19], make_checkpoint(tmp_path, "dove")
    padded = run("dove", checkpoint, np.pad(frames, ((0, 0), (0, 2), (0, 13), (0, 0))), [], scale=scale)
    assert np.array_equal(run("dove", checkpoint, frames, [], scale=scale), padded[:, : 14 * scale, : 19 * scale])


def test_the_other_engines_weights_are_refused(sparkvsr, video, tmp_path):
    with pytest.raises(UserError, match="holds SparkVSR, not DOVE"):
        restore(video, tmp_path / "out.mp4", engine="dove", model=sparkvsr)


@pytest.mark.parametrize("cut_short", [False, True])
def test_an_unfinished_download_is_named(cut_short, sparkvsr, video, tmp_path):
    shard = min(sparkvsr.glob("transformer/*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:5000]) if cut_short else shard.unlink()
    with pytest.raises(UserError, match=r"transformer.*Download"):
        restore(video, tmp_path / "out.mp4", engine="sparkvsr", model=sparkvsr, scale=1)
    assert not (tmp_path / "out.mp4").exists()
