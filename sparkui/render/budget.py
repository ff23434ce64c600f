"""The hardware that a film's renders are planned for. It is kept in the film's cache.

So the page plans as the worker does without touching the GPU, and a little more or less free memory changes no pixel.
"""

from dataclasses import replace
from pathlib import Path

from engines.contract import Hardware
from sparkui.common.files import load_json, save_json
from sparkui.film.film import Film

MARGIN = 0.95  # of what is free is planned for, so that the same budget still holds next time
SLACK = 1.2  # a budget is kept until this many times as much is free


def budget_file(film: Film) -> Path:
    return film.cache / "hardware.json"


def read_budget(film: Film) -> Hardware | None:
    return load_json(budget_file(film), Hardware)


def save_budget(film: Film, budget: Hardware) -> None:
    save_json(budget_file(film), budget)


def update_budget(film: Film, measured: Hardware) -> None:
    before = read_budget(film)
    memory = _steady(measured.memory, before.memory if before else None)
    host_memory = measured.host_memory and _steady(measured.host_memory, before.host_memory if before else None)
    save_budget(film, replace(measured, memory=memory, host_memory=host_memory))


def _steady(free: int, before: int | None) -> int:
    return before if before and before <= free <= SLACK * before else int(MARGIN * free)
