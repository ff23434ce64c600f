"""The hardware that a film's renders are planned for. It is kept in the film's cache.

So the page plans as the worker does without touching the GPU, and a little more or less free memory changes no pixel.
"""

from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from engines.hardware import Hardware
from sparkui.files import read_cached, write_atomically
from sparkui.render.film import Film

MARGIN = 0.95  # of what is free is planned for, so that the same budget still holds next time
SLACK = 1.2  # a budget is kept until this many times as much is free

_HARDWARE = TypeAdapter(Hardware)


def budget_file(film: Film) -> Path:
    return film.cache / "hardware.json"


def read_budget(film: Film) -> Hardware | None:
    return read_cached(budget_file(film), _HARDWARE.validate_json)


def save_budget(film: Film, budget: Hardware) -> None:
    write_atomically(budget_file(film), _HARDWARE.dump_json(budget))


def update_budget(film: Film, now: Hardware) -> None:
    before = read_budget(film)
    memory = _steady(now.memory, before.memory if before else None)
    host_memory = now.host_memory and _steady(now.host_memory, before.host_memory if before else None)
    save_budget(film, replace(now, memory=memory, host_memory=host_memory))


def _steady(free: int, before: int | None) -> int:
    return before if before and before <= free <= SLACK * before else int(MARGIN * free)
