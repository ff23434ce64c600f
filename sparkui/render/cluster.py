"""Render segments on several GPUs or machines, through Ray. Frames travel with the work, so no disk is shared."""

import logging
import os
import re
import secrets
import site
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2

from engines.contract import Dtype, Hardware, Request, no_cache
from engines.errors import UserError
from sparkui.common.files import home
from sparkui.common.hashing import digest
from sparkui.models.engines import ResolvedEngine, resolve_engine
from sparkui.render.config import ShotConfig
from sparkui.render.plan import Plan
from sparkui.render.renderer import Advance, Local, Renderer
from sparkui.render.restoring import (
    Encoded,
    Storage,
    encode_frame,
    finished_levels,
    make_request,
    restore_segment,
    storage_of,
    store_segment,
)
from sparkui.render.segment import Segment

RAY = "SPARKUI_RAY"  # tells the app's worker which cluster to use
RETRIES = 3  # of a segment whose worker dies
AHEAD = 2  # segments that a worker is given at once, so that it never waits for the next
PATIENCE = 60  # seconds, beyond a few times as long as any segment has taken

_TOKEN = secrets.token_hex(32)  # keeps other users out of a local cluster; Ray takes only one in the life of a process


@contextmanager
def renderer_for(address: str | None) -> Iterator[Renderer]:
    """Yield a renderer: this process, or Ray at `local`, `local:WORKERS` or a running cluster's address."""
    if not address:
        yield Local()
        return
    ray = _connect(address)
    try:
        yield Cluster(ray)
    finally:
        ray.shutdown()


def check_address(address: str) -> None:
    if not find_spec("ray"):
        raise UserError("--ray needs Ray, which is not installed. Run “pip install ray” in its environment.")
    if not re.fullmatch(r"local(:[1-9]\d*)?|auto|(?!local:)\S+:\d+", address):
        raise UserError(f"--ray cannot be {address}. Give local, local:WORKERS, or a cluster's HOST:PORT.")


@dataclass
class _Assignment:
    segment: Segment
    worker: Any
    began: float = field(default_factory=time.monotonic)


class Cluster:
    """A renderer with a Ray worker for each GPU, or if there is none, for each core."""

    def __init__(self, ray: Any) -> None:
        self._ray, self._workers, self._held = ray, list[Any](), set[object]()

    def holds(self, config: ShotConfig) -> bool:
        return config.load_key in self._held

    def release(self) -> None:
        while self._workers:
            self._ray.kill(self._workers.pop())
        self._held.clear()

    def measure(self, dtype: Dtype | None) -> Hardware:
        """Return the smallest worker's hardware, which all plan for so that they give the same pixels."""
        found = [self._result(each) for each in [worker.measure.remote(dtype) for worker in self._start_workers()]]
        return replace(
            min(found, key=lambda each: each.memory),
            speed=sum(each.speed for each in found),
            float32_speed=sum(each.float32_speed for each in found),
        )

    def render(self, plan: Plan, segments: Iterable[Segment], advance: Advance) -> None:
        free, waiting, assigned = self._start_workers() * AHEAD, iter(segments), dict[Any, _Assignment]()
        longest = 0.0
        while True:
            # Ray restarts a worker that dies. But if its machine is gone there may be no room, and others take over.
            since = time.monotonic() - 2 * AHEAD * longest - PATIENCE
            overdue = (each for each in assigned.values() if longest and each.began < since)
            late = next((each for each in overdue if not each.segment.path.exists()), None)
            if free and (segment := late.segment if late else next(waiting, None)):
                if late:
                    late.began = time.monotonic()
                worker = free.pop(0)
                assigned[self._send(worker, plan, segment)] = _Assignment(segment, worker)
                continue
            if free and all(each.segment.path.exists() for each in assigned.values()):
                return
            advance(0)
            for ready in self._ray.wait([*assigned], timeout=0.5)[0]:
                frames, assignment = self._result(ready), assigned.pop(ready)
                free.append(assignment.worker)
                longest = max(longest, time.monotonic() - assignment.began)
                if not assignment.segment.path.exists():
                    store_segment(assignment.segment, frames)
                    advance(len(frames))

    def _send(self, worker: Any, plan: Plan, segment: Segment) -> Any:
        self._held.add(segment.config.load_key)
        request = make_request(plan, segment)
        request = replace(request, frames=list(request.frames), cached=no_cache)
        return worker.restore.remote(segment, request, storage_of(plan.film), _identity(segment.config.resolved))

    def _start_workers(self) -> list[Any]:
        if not self._workers:
            nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
            gpus = sum(int(node.get("GPU", 0)) for node in nodes)
            cores = min((int(node.get("CPU", 0) // node["GPU"]) for node in nodes if node.get("GPU")), default=1)
            needs = {"num_gpus": int(gpus > 0), "num_cpus": cores, "max_restarts": -1, "max_task_retries": RETRIES}
            count = gpus or sum(int(node.get("CPU", 0)) for node in nodes)
            if not count:
                raise UserError("The Ray cluster has no GPU or core to work with. Add a machine to it.")
            self._workers = [self._ray.remote(**needs)(Worker).remote(cores) for _ in range(count)]
        return self._workers

    def _result(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except self._ray.exceptions.RayError as error:
            why = str(error).splitlines()[0]
            raise UserError(f"A Ray worker keeps failing: {why} Mend it and go on; finished work is kept.") from error


class Worker:
    def __init__(self, cores: int) -> None:
        cv2.setNumThreads(cores)  # Ray tells PyTorch itself
        self._local = Local()

    def measure(self, dtype: Dtype | None) -> Hardware:
        return self._local.measure(dtype)

    def restore(self, segment: Segment, request: Request, storage: Storage, identity: str) -> list[Encoded]:
        """Restore and encode a segment with this machine's own copy of the weights."""
        given = segment.config.resolved
        own = resolve_engine(segment.config.settings.replace(engine=given.engine.name), given.engine_config.size)
        if _identity(own) != identity:
            raise UserError(f"A Ray worker has another SparkUI, or other {own.engine.title} weights. Install the same.")
        planned: dict[str, Any] = {"hardware": given.engine_config.hardware, "options": given.engine_config.options}
        resolved = replace(own, engine_config=replace(own.engine_config, **planned))
        restore = self._local.load(replace(segment.config, resolved=resolved))
        frames = finished_levels(segment, request, restore_segment(segment, request, restore), storage)
        return [encode_frame(levels, storage) for levels in frames]


def _identity(resolved: ResolvedEngine) -> str:
    """Return an id for the code and weights. Unlike a fingerprint, it is the same for a copy of them."""
    ends = []
    for file in resolved.engine.weights.files(resolved.engine_config.weights):
        with file.open("rb") as opened:
            ends.append((opened.seek(max(file.stat().st_size - 4096, 0)), opened.read().hex()))
    return digest(version("sparkui"), resolved.engine.revision, ends)


def _connect(address: str) -> Any:
    check_address(address)
    kind, _, workers = address.partition(":")
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with _confined() if kind == "local" else patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"):
        import ray

        if kind == "local":
            ray.init("local", num_cpus=int(workers) if workers else None, include_dashboard=False, **quiet)
            return ray
        try:
            ray.init(address, **quiet)
        except ConnectionError as error:
            raise UserError(f"No Ray cluster answers at {address}. Start it, or use --ray local.") from error
    return ray


@contextmanager
def _confined() -> Iterator[None]:
    """Set an environment in which Ray starts on loopback, and contacts no other machine.

    Even with usage statistics off, it asks cloud metadata services where it is, unless its home has this file.
    """
    (pretended := home() / "cache/ray").mkdir(parents=True, exist_ok=True)
    (pretended / "ray_bootstrap_config.yaml").write_text("{}")
    settings = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, this chooses loopback
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
        "HOME": str(pretended),
        "USERPROFILE": str(pretended),
        # What its workers would have found through the real home.
        "SPARKUI_HOME": str(home()),
        "PYTHONUSERBASE": site.getuserbase(),
        "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
    }
    with patch.dict(os.environ, settings):
        yield
