"""Set-up's decisions, with its commands recorded in place of being run."""

import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import installing
import pytest

from engines.runtime.nvidia import Card


class Machine:
    """Has a .venv with uv in it. `installs` gets each real installation's command and environment."""

    def __init__(self):
        self.installs, self.reaches_pytorch, self.pip_settings, self.outcome = [], True, "", 0

    def run(self, command, **_):
        failed = "--dry-run" in command and not self.reaches_pytorch
        return SimpleNamespace(returncode=failed, stdout=self.pip_settings, stderr=b"error: Failed to fetch")

    def call(self, command, env, **_):
        self.installs.append((command, env))
        if self.outcome is KeyboardInterrupt:
            raise KeyboardInterrupt
        return self.outcome

    def options(self, start):
        return [word for word in self.installs[-1][0] if word.startswith(start)]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    for name in ("pyproject.toml", "requirements.txt"):
        shutil.copy(installing.ROOT / name, tmp_path)
    monkeypatch.setattr(installing, "ROOT", tmp_path)
    monkeypatch.setattr(installing, "VENV", tmp_path / ".venv")
    (python := Path(installing.program("python"))).parent.mkdir(parents=True)
    python.touch()
    monkeypatch.setattr(subprocess, "run", (machine := Machine()).run)
    monkeypatch.setattr(subprocess, "call", machine.call)
    monkeypatch.setattr(installing, "find_card", lambda: Card("RTX 4090", 8.9, 590))
    monkeypatch.setattr(shutil, "which", lambda _: None)
    for name in ("SPARKUI_TORCH", "UV_DEFAULT_INDEX"):
        monkeypatch.delenv(name, raising=False)
    return machine


@pytest.mark.parametrize(
    ("system", "card", "build"),
    [
        ("Windows", Card("GTX 1080", 6.1, 581), "cu126"),
        ("Windows", Card("RTX 2060", 7.5, 591), "auto"),
        ("Linux", Card("RTX 4090", 8.9, 550), "cu126"),
        ("Linux", Card("RTX 5090", 12.0, 590), "auto"),
        ("Linux", None, "cpu"),
        ("Windows", None, None),
        ("Darwin", None, None),
    ],
)
def test_each_machine_gets_its_build_of_torch(system, card, build, machine, monkeypatch):
    monkeypatch.setattr(installing.platform, "system", lambda: system)
    monkeypatch.setattr(installing, "find_card", lambda: card)
    installing.set_up(dev=False)
    assert machine.options("--torch-backend") == [f"--torch-backend={build}"] * bool(build)


def test_behind_a_firewall_the_ordinary_index_serves_through_pips_mirror(machine, capsys):
    machine.reaches_pytorch, machine.pip_settings = False, "global.index-url='http://127.0.0.1:9/simple'\n"
    installing.set_up(dev=False)
    assert machine.options("--torch-backend") == []
    assert machine.installs[-1][1]["UV_DEFAULT_INDEX"] == "http://127.0.0.1:9/simple"
    assert "torch comes from the ordinary index" in capsys.readouterr().err


def test_it_installs_again_only_when_more_is_needed(machine, tmp_path):
    assert [installing.set_up(dev) for dev in (False, False, True, True, False)] == [True, False, True, False, False]
    (tmp_path / "requirements.txt").write_text("numpy")
    assert installing.set_up(dev=False)


@pytest.mark.parametrize(("outcome", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (2, SystemExit)])
def test_an_installation_that_stopped_goes_on_with_what_was_half_unpacked(outcome, raised, machine):
    installing.set_up(dev=False)
    machine.outcome = outcome
    with pytest.raises(raised):
        installing.set_up(dev=True)
    machine.outcome, packages = 0, installing.VENV / "lib/python3/site-packages"
    for file in ("torch-2.dist-info/METADATA", "numpy-2.dist-info/INSTALLER"):
        (packages / file).parent.mkdir(parents=True)
        (packages / file).touch()
    assert installing.set_up(dev=False)
    assert [folder.name for folder in packages.iterdir()] == ["numpy-2.dist-info"]
    assert not installing.set_up(dev=False)


@pytest.mark.parametrize(
    ("python", "processor", "macos", "words"),
    [
        ((3, 9), "arm64", "15.1", "Python 3.11 or later"),
        ((3, 13), "x86_64", "15.1", "Apple silicon"),
        ((3, 13), "arm64", "13.6", "macOS 14 or later"),
    ],
)
def test_a_machine_that_torch_does_not_serve_is_told_before_any_download(
    python, processor, macos, words, machine, monkeypatch
):
    Path(installing.program("python")).unlink()
    monkeypatch.setattr(installing, "sys", SimpleNamespace(**vars(installing.sys) | {"version_info": python}))
    monkeypatch.setattr(installing.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(installing.platform, "machine", lambda: processor)
    monkeypatch.setattr(installing.platform, "mac_ver", lambda: (macos,))
    with pytest.raises(SystemExit, match=words):
        installing.set_up(dev=False)
    assert machine.installs == []
