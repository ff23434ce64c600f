"""Put the properties of real graphics cards in torch's and nvidia-smi's place."""

import subprocess
from types import SimpleNamespace

import torch

from engines.runtime.devices import find_device
from engines.runtime.hardware import GB

CARDS = {  # compute capability, and GB
    "GeForce GTX 780": ((3, 5), 3),
    "GeForce GTX 1080": ((6, 1), 8),
    "GeForce GTX 1660": ((7, 5), 6),
    "GeForce RTX 2060": ((7, 5), 6),
    "GeForce RTX 2080": ((7, 5), 8),
    "GeForce RTX 4090": ((8, 9), 24),
    "GeForce RTX 5090": ((12, 0), 32),
}
BUILDS = {  # by the version of CUDA, as torch.cuda.get_arch_list() gives them
    "13.2": ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"],
    "12.6": ["sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_90"],
    None: [],
}


def install(monkeypatch, name, cuda="13.2", driver=590):
    """`name` is one of CARDS, or "Apple". `cuda` is that of torch's build, and None for the CPU's."""
    find_device.cache_clear()
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: name == "Apple")
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 21 * GB)
    monkeypatch.setattr(torch.mps, "empty_cache", lambda: None)
    starts = name in CARDS and cuda and driver >= {"13.2": 580, "12.6": 528}[cuda]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(starts))
    listing = ""
    if name in CARDS:
        (major, minor), gigabytes = CARDS[name]
        card = SimpleNamespace(name=f"NVIDIA {name}", major=major, minor=minor, total_memory=gigabytes * GB)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda: card)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: BUILDS[cuda])
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: ((gigabytes - 1) * GB, gigabytes * GB))
        listing = f"NVIDIA {name}, {major}.{minor}, {driver}.48.01\n"
    answer_as_nvidia_smi(monkeypatch, listing)


def answer_as_nvidia_smi(monkeypatch, listing):
    run = subprocess.run

    def answering(command, **settings):
        return SimpleNamespace(stdout=listing) if command[0] == "nvidia-smi" else run(command, **settings)

    monkeypatch.setattr(subprocess, "run", answering)
