from dataclasses import replace
from pathlib import Path

import pytest

from engines.cogvideox.planner import plan_memory
from engines.cogvideox.variant import SPARKVSR, CogVideoXOptions
from engines.contract import EngineConfig, Hardware
from engines.errors import OutOfMemory, UserError
from engines.imaging.pixels import Size
from engines.runtime.hardware import GB, detect_out_of_memory
from sparkui.film.film import Film
from sparkui.render.budget import read_budget, update_budget

CELLS = Size(90, 68)


def machine(memory, host=32, device="cuda", dtype="bfloat16"):
    return Hardware(device, int(memory * GB), int(host * GB) if device == "cuda" else None, dtype, 5e13, 1e13)


def planned(found, source=(360, 270), raw=False, **options):
    """For the published networks, at 1440×1080 unless told."""
    setup = EngineConfig(Path("none"), CogVideoXOptions(**options), Size(*source), 4, raw=raw, hardware=found)
    return plan_memory(SPARKVSR, setup)


@pytest.mark.parametrize("free", [7, 11, 15, 23])
def test_common_cards_lose_only_speed(free):
    plan = planned(machine(free))
    assert (plan.window, plan.storage, len(plan.transformer.cover(CELLS))) == (33, "bfloat16", 1)
    assert plan.peak < free * GB
    assert plan.offload or free > 10


def test_ample_memory_needs_no_tiles_and_no_offload():
    plan = planned(machine(79))
    assert [len(tiling.cover(CELLS)) for tiling in (plan.encoder, plan.transformer, plan.decoder)] == [1, 1, 1]
    assert not plan.offload


def test_more_memory_is_never_slower():
    times = [planned(machine(free)).seconds for free in range(5, 48)]
    assert times == sorted(times, reverse=True)


def test_a_short_host_costs_precision_and_then_frames():
    plans = [planned(machine(5, host)) for host in (12, 8, 5.3)]
    assert [(plan.storage, plan.window) for plan in plans] == [
        ("bfloat16", 33),
        ("float8_e4m3fn", 33),
        ("float8_e4m3fn", 17),
    ]


def test_a_very_large_frame_tiles_the_transformer():
    assert len(planned(machine(7), source=(960, 540)).transformer.cover(Size(240, 135))) > 1


@pytest.mark.parametrize(("device", "dtype"), [("mps", "bfloat16"), ("cpu", "float32")])
def test_shared_memory_is_not_offloaded_to_itself(device, dtype):
    plan = planned(machine(20, device=device, dtype=dtype))
    assert (plan.dtype, plan.storage, plan.offload) == (dtype, "bfloat16", False)


def test_options_bind_the_plan():
    assert planned(machine(79), memory=7) == planned(machine(7))
    assert planned(machine(79), window=49).window == 49


def test_raw_is_never_tiled_or_narrowed():
    plan = planned(machine(7, host=6), raw=True)
    assert (plan.storage, len(plan.decoder.cover(CELLS))) == ("bfloat16", 1)


@pytest.mark.parametrize("found", [machine(1), machine(5, host=2), machine(9, device="mps")])
def test_what_cannot_fit_is_said_before_starting(found):
    with pytest.raises(UserError, match=r"does not fit at 1440×1080.*use Lite"):
        planned(found)


def test_a_budget_ignores_small_changes_in_free_memory(project):
    def budget_with(free):
        update_budget(Film.of(project), replace(machine(free), speed=free))
        return read_budget(Film.of(project)).memory / GB

    first = budget_with(20)
    assert budget_with(19.5) == budget_with(21) == first
    assert budget_with(10) < 10
    assert budget_with(20) == first


def test_a_real_failure_to_allocate_is_recognized():
    import torch

    with pytest.raises(OutOfMemory), detect_out_of_memory():
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), detect_out_of_memory():
        torch.zeros(2) + torch.zeros(3)
