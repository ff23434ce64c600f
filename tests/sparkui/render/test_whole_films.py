"""SparkVSR through the renderer: windows, slots, the cache, previews and running out of memory."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from checkpoints import CPU, make_checkpoint
from films import gray, number_of, numbered_frames, pan, psnr, read_folder, read_video, save_folder, save_picture
from skimage import data

from engines.cogvideox import inference
from engines.cogvideox.planner import default_windows
from engines.cogvideox.variant import SPARKVSR
from engines.contract import EngineConfig, Request
from engines.imaging.pixels import Size, resize
from engines.registry import ENGINES
from engines.runtime import hardware
from sparkui import UserError, restore
from sparkui.render.layout import assign_slots, lay_out


@pytest.fixture(autouse=True)
def steady_hardware(monkeypatch):
    monkeypatch.setattr(hardware, "measure", lambda _: CPU)


@pytest.fixture
def run(tmp_path):
    """Calls in one test share a source, and so a cache."""
    model = make_checkpoint(tmp_path / "weights", "sparkvsr")

    def run(frames, pictures=None, output="out", **options):
        source = tmp_path / f"in{frames.shape}"
        source = source if source.exists() else save_folder(source, frames)
        references = {n: save_picture(tmp_path / f"{n}.png", picture) for n, picture in (pictures or {}).items()}
        options = {"engine": "sparkvsr", "model": model, "scale": 1, "keyframes": "none"} | options
        written = restore(source, tmp_path / output, references=references, overwrite=True, **options)
        return read_folder(written) if written.is_dir() else read_video(written)

    return run


@pytest.fixture
def stages_run(monkeypatch):
    """Counts calls of the stages. Encoding one frame is counted as a keyframe."""
    counts = Counter()

    def counted(name, stage):
        def call(networks, given, *rest):
            counts["keyframe" if name == "encode" and len(given) == 1 else name] += 1
            return stage(networks, given, *rest)

        return call

    for name in ("encode", "step", "decode"):
        monkeypatch.setattr(inference, name, counted(name, getattr(inference, name)))
    return counts


@pytest.fixture
def stand_in(monkeypatch):
    """Puts a function of one frame in the networks' place, and gives the list of requests that it is then sent."""

    def install(restore_frame=lambda frame, _window: frame):
        requests = []

        def engine(request):
            requests.append(request)
            size = Size.of(request.frames[0]).times(request.scale)
            return (resize(restore_frame(frame, len(requests)), size) for frame in request.frames)

        monkeypatch.setitem(ENGINES, "sparkvsr", replace(ENGINES["sparkvsr"], load=lambda _: engine))
        return requests

    return install


def small(count):
    return pan(data.coffee(), count, step=1)[:, 20:36, 30:46]


def test_every_length_to_100_comes_back_frame_for_frame(run, stand_in):
    stand_in()
    frames = np.full((100, 2, 2, 3), 100, np.uint8)
    frames[:, 0, 0] += np.arange(100, dtype=np.uint8)[:, None]
    for length in range(1, 101):
        assert np.array_equal(run(frames[:length]), frames[:length])


def test_the_networks_give_back_every_length_of_window(tmp_path):
    engine, model = ENGINES["dove"], make_checkpoint(tmp_path, "dove")
    restore_window = engine.load(EngineConfig(model, engine.options(), Size(16, 16), 1, hardware=CPU))
    for length in range(1, 34):
        pictures = restore_window(Request(list(small(length) / np.float32(255)), {}, 1, 1))
        assert np.stack(list(pictures)).shape == (length, 16, 16, 3)


@pytest.mark.parametrize(("height", "width", "scale"), [(1, 1, 4), (17, 33, 1), (13, 7, 3), (19, 21, 2)])
def test_odd_sizes_come_back_exact(height, width, scale, run, monkeypatch):
    ramp, decode = np.add.outer(3 * np.arange(48), 2 * np.arange(48))[..., None].repeat(3, axis=2), inference.decode

    def marked(*given):
        video = decode(*given)
        return np.broadcast_to(ramp[: video.shape[1], : video.shape[2]].astype(np.float32) / 255, video.shape)

    monkeypatch.setattr(inference, "decode", marked)
    result = run(gray(pan(data.coffee(), 3))[:, :height, :width], keyframes=[1], scale=scale)
    assert np.array_equal(result, [ramp[: height * scale, : width * scale]] * 3)


@pytest.mark.parametrize(("overlap", "step"), [("auto", 6), (5, 2)])
def test_windows_that_disagree_fade_into_each_other(overlap, step, run, stand_in):
    stand_in(lambda frame, window: frame + window % 2 * 12 / 255)
    levels = run(np.full((70, 4, 4, 3), 100, np.uint8), options={"overlap": overlap}).mean(axis=(1, 2, 3))
    assert np.ptp(levels) == 12
    assert np.abs(np.diff(levels)).max() == step


@pytest.mark.parametrize("length", [330, 33_000])
def test_windows_stay_bounded_and_none_runs_blind(length):
    shot, rule = range(7, 7 + length), default_windows(SPARKVSR)
    runs = lay_out(shot, sorted(assign_slots(shot, [50], {50}, rule)), rule)
    assert max(len(run.frames) for run in runs) == 33
    assert all(
        run.keyframes[0] == run.frames.start and {(k - run.frames.start) % 4 for k in run.keyframes} == {0}
        for run in runs
    )
    assert {earlier.frames.stop - later.frames.start for earlier, later in pairwise(runs)} == {1}


def test_every_window_gets_the_users_paint(run, stand_in):
    requests, truth = stand_in(), pan(data.coffee(), 70, step=1)
    run(gray(truth), {2: truth[2]})
    assert len(requests) == 3
    for request in requests:
        assert np.ptp(request.keyframes[0], axis=2).mean() > 0.3


@pytest.mark.parametrize("window", [17, 33, 97])
def test_every_window_starts_on_a_keyframe_that_the_window_before_has_too(window, run, stand_in):
    requests, frames = stand_in(), np.full((1000, 2, 2, 3), 100, np.uint8)
    frames[:, 0, 0] += (np.arange(1000) % 5).astype(np.uint8)[:, None]
    run(frames, keyframes=range(7, 1000, 20), options={"window": window})
    assert requests[-1].first + len(requests[-1].frames) == 1000
    assert all(0 in request.keyframes for request in requests)
    for earlier, later in pairwise(requests):
        step = later.first - earlier.first
        shared = {slot - step: picture for slot, picture in earlier.keyframes.items() if slot >= step}
        assert shared.keys() == {0}
        assert all(np.array_equal(picture, later.keyframes[slot]) for slot, picture in shared.items())


def test_a_keyframe_between_slots_is_carried_to_one(run, stand_in):
    requests, truth = stand_in(), pan(data.astronaut(), 9, scale=4, step=4)
    run(pan(data.astronaut(), 9, step=4), {5: truth[5]}, scale=4)
    assert list(requests[0].keyframes) == [0, 4]
    assert psnr(requests[0].keyframes[4] * 255, truth[4]) > psnr(truth[5], truth[4]) + 10


def test_keyframes_never_share_a_slot_silently(run, stand_in):
    requests, frames, reports = stand_in(), small(12), []
    run(frames, {5: frames[5], 6: frames[6]}, keyframes=[4], progress=reports.append)
    assert sorted(requests[0].keyframes) == [0, 4, 8]
    assert any("keyframes at 4 are too close" in report.note for report in reports)
    with pytest.raises(UserError, match="frames 4 and 6 are too close"):
        run(frames, {frame: frames[frame] for frame in (4, 5, 6)})


def test_an_edit_redoes_only_the_stages_that_it_affects(run, stages_run):
    frames = small(9)

    def stages_for(picture, **options):
        stages_run.clear()
        run(frames, {0: picture}, **options)
        return dict(stages_run)

    assert stages_for(frames[0]) == {"encode": 1, "keyframe": 1, "step": 1, "decode": 1}
    assert stages_for(~frames[0]) == {"keyframe": 1, "step": 1, "decode": 1}
    assert stages_for(~frames[0], guidance=1.5) == {"step": 1, "decode": 1}
    for change in ({"guidance": 0.5}, {"guidance": 0}, {"match_color": True}):
        assert stages_for(~frames[0], **change) == {"decode": 1}
    assert stages_for(~frames[0], options={"memory": 4}) == {}


def test_a_guidance_change_does_not_even_load_the_transformer(run, monkeypatch, tmp_path):
    frames = small(9)
    run(frames, {0: frames[0]}, guidance=1.5)
    with monkeypatch.context() as patch:
        patch.delattr("engines.cogvideox.networks.load_transformer")
        patch.delattr("engines.cogvideox.vae.encode")
        from_cache = run(frames, {0: frames[0]}, guidance=0.5)
    monkeypatch.setenv("SPARKUI_HOME", str(tmp_path / "another"))
    assert np.array_equal(run(frames, {0: frames[0]}, guidance=0.5), from_cache)


def test_matching_color_removes_drift_and_spares_paint(run, stand_in):
    truth = pan(data.coffee(), 6)
    pictures = iter([*truth, *truth])
    stand_in(lambda _frame, _window: next(pictures) / np.float32(255) * 0.9 - np.float32([0.04, 0, 0]))
    drifting, matched = (run(gray(truth), {0: truth[0]}, match_color=match) for match in (False, True))
    assert psnr(matched, truth) > psnr(drifting, truth) + 8
    assert matched.mean(axis=(0, 1, 2)) == pytest.approx(truth.mean(axis=(0, 1, 2)), abs=2)


def test_a_preview_gives_the_engine_only_its_frames_and_box(run, stand_in):
    requests, frames, reports = stand_in(), pan(data.coffee(), 70, step=1), []
    result = run(frames, {0: frames[0]}, preview=range(10, 20), box=(20, 8, 40, 30), progress=reports.append)
    assert np.abs(result.astype(int) - frames[10:20, 8:38, 20:60]).max() <= 1
    (request,) = requests
    assert (len(request.frames), request.frames[0].shape, list(request.keyframes)) == (12, (30, 40, 3), [0, 8])
    assert psnr(request.keyframes[0] * 255, frames[8, 8:38, 20:60]) > 30
    assert any("approximate" in report.note for report in reports)


@pytest.mark.parametrize("engine", ["sparkvsr", "lite"])
def test_a_preview_across_a_join_is_written_as_video(engine, run, stand_in):
    stand_in()
    options = {"engine": "lite", "model": None} if engine == "lite" else {}
    result = run(numbered_frames(50), output="out.mkv", keyframes=[3, 30], preview=range(27, 36), **options)
    assert [number_of(frame) for frame in result] == list(range(27, 36))


def test_running_out_of_memory_retries_smaller_and_keeps_finished_windows(run, monkeypatch):
    decode, plans, reports = inference.decode, [], []

    def cramped(networks, latents, cells):
        plans.append(len(networks.plan.decoder.cover(cells)))
        if len(plans) == 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return decode(networks, latents, cells)

    monkeypatch.setattr(inference, "decode", cramped)
    monkeypatch.setattr(hardware, "measure", lambda _: replace(CPU, host_memory=2**34))
    assert run(pan(data.coffee(), 40, step=1)[:, :4], scale=4, progress=reports.append).shape == (40, 16, 384, 3)
    assert plans == [1, 1, 2]
    notes = list(dict.fromkeys(report.note for report in reports if report.note))
    assert [note.split(":")[0] for note in notes] == ["Plan", "Memory ran out, so trying a smaller plan. Plan"]


def test_running_out_of_memory_for_good_ends_in_a_clear_error(run, monkeypatch, home):
    def full(*_):
        raise MemoryError

    monkeypatch.setattr(inference, "decode", full)
    with pytest.raises(UserError, match="lower the scale"):
        run(small(3))
    assert not list(home.rglob("segments/*"))


def test_a_finished_film_exports_when_memory_is_short(run, monkeypatch):
    first = run(small(3))
    monkeypatch.setattr(hardware, "measure", lambda _: replace(CPU, memory=1000))
    assert np.array_equal(run(small(3)), first)


def test_a_blank_result_stops_the_render(run, monkeypatch, tmp_path):
    monkeypatch.setattr(inference, "decode", lambda *_: np.zeros((9, 64, 96, 3), np.float32))
    with pytest.raises(UserError, match="blank picture"):
        run(pan(data.coffee(), 3))
    assert not (tmp_path / "out").exists()


def test_guidance_above_one_spares_what_a_keyframe_repairs(run, monkeypatch):
    frames, latents, decode = pan(data.coffee(), 1) // 2, [], inference.decode
    healed = frames[0].copy()
    frames[0, 28:36, 20:28] = 255
    monkeypatch.setattr(inference, "decode", lambda *given: latents.append(given[1]) or decode(*given))
    for guidance in (1, 2):
        run(frames, {0: healed}, guidance=guidance)
    change = np.abs(latents[1] - latents[0]).max(axis=(0, 3))
    assert change[3:5, 2:4].max() < 1e-6 < 0.01 < change[:, 6:].min()
