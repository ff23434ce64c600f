"""Install the checkout into .venv with uv, and with the build of torch that suits the machine."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from engines.runtime.nvidia import find_card

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
OLDEST_PYTHON, OLDEST_MACOS = (3, 11), 14
UV = "uv>=0.14,<1"
ORDINARY = "pypi"  # in place of a build of torch: take whichever the ordinary index has


def program(name: str) -> str:
    return str(VENV / "Scripts" / f"{name}.exe" if os.name == "nt" else VENV / "bin" / name)


def set_up(dev: bool) -> bool:
    """Return whether anything had to be installed. `dev` adds the test tools."""
    listed = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    wanted = hashlib.sha256(listed + os.fsencode(ROOT)).hexdigest()  # a moved checkout must be installed again
    stamps = [VENV / "installed-app", VENV / "installed-dev"]
    if Path(program("python")).exists() and stamps[dev].exists() and stamps[dev].read_text() == wanted:
        return False

    _make_environment()
    _say("Setting SparkUI up in .venv. The first time takes some minutes, and up to 7 GB.")
    for stamp in stamps:
        stamp.unlink(missing_ok=True)
    _forget_half_installed()
    environment = _uv_environment()
    install = [program("python"), "-m", "uv", "pip", "install", "--python", program("python")]
    # Or on an older system uv would try to compile the newest OpenCV, where an earlier one has a wheel.
    install += ["--only-binary=opencv-python-headless"]
    install += _torch_options(install, environment)
    _run(
        [*install, "--editable", ".[dev]" if dev else "."],
        "The libraries could not be installed. Put right what is said above, and run the same command to go on. "
        "If a library has no build for this Python yet, delete .venv and use an earlier Python.",
        environment,
    )
    for stamp in stamps[: 1 + dev]:
        stamp.write_text(wanted)
    return True


def choose_torch_build() -> str:
    """A value for uv's `--torch-backend`, or ORDINARY."""
    if named := os.environ.get("SPARKUI_TORCH"):
        return named
    if card := find_card():
        return card.torch_build
    if platform.system() != "Linux":  # the ordinary build is for the CPU on Windows, and for Apple's GPU on a Mac
        return ORDINARY
    return "auto" if shutil.which("rocm_agent_enumerator") else "cpu"


def _torch_options(install: list[str], environment: dict[str, str]) -> list[str]:
    """PyTorch's index is asked before anything is downloaded, so that a later failure never changes the build."""
    if (build := choose_torch_build()) == ORDINARY:
        return []
    _say(f"Asking PyTorch's own index for its {build} build.")
    option, hasty = f"--torch-backend={build}", {"UV_HTTP_RETRIES": "1", "UV_HTTP_TIMEOUT": "20"}
    trial = [*install, option, "--dry-run", "--quiet", "--requirements=requirements.txt"]
    outcome = subprocess.run(trial, cwd=ROOT, env={**environment, **hasty}, capture_output=True)
    if not outcome.returncode:
        return [option]
    cause = outcome.stderr.decode(errors="replace").strip().partition("\n")[0]
    _say(f"That failed ({cause}), so torch comes from the ordinary index.")
    return []


def _make_environment() -> None:
    """Make .venv and put uv in it, unless that is done."""
    if _succeeds([program("python"), "-m", "uv", "--version"]):
        return
    no_venv = "Python could not make .venv. On Debian or Ubuntu, install the package python3-venv first."
    if not _succeeds([program("python"), "--version"]):  # there is none yet, or its Python has been uninstalled
        _check_platform()
        _run([sys.executable, "-m", "venv", "--clear", "--without-pip", str(VENV)], no_venv)
    if not _succeeds([program("python"), "-m", "pip", "--version"]):
        _run([program("python"), "-m", "ensurepip", "--default-pip"], no_venv)
    _run(
        [program("python"), "-m", "pip", "install", "--disable-pip-version-check", "--force-reinstall", UV],
        "The installer uv could not be downloaded. Check the connection, and run the same command again.",
    )


def _forget_half_installed() -> None:
    """uv takes a package for installed once its metadata is there, but writes INSTALLER only after all its files."""
    for pattern in ("lib/*/site-packages/*.dist-info", "Lib/site-packages/*.dist-info"):
        for metadata in VENV.glob(pattern):
            if not (metadata / "INSTALLER").exists():
                shutil.rmtree(metadata)


def _check_platform() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"SparkUI needs Python 3.11 or later, and this is {platform.python_version()}. "
            "Install one from python.org, and run this with it, as in: python3.13 scripts/launch.py start"
        )
    if platform.system() == "Darwin":
        release = platform.mac_ver()[0]
        if platform.machine() != "arm64" or int(release.partition(".")[0]) < OLDEST_MACOS:
            sys.exit(
                f"On a Mac, torch needs Apple silicon, a Python built for it, and macOS {OLDEST_MACOS} or later. "
                f"This Python is for {platform.machine()}, on macOS {release}."
            )


def _uv_environment() -> dict[str, str]:
    """uv reads none of pip's settings, which is where a firewalled machine has its mirror and its certificates."""
    listing = subprocess.run([program("python"), "-m", "pip", "config", "list"], capture_output=True, text=True).stdout
    settings = {"UV_SYSTEM_CERTS": "1"}
    for section in ("global", "install", ":env:"):  # in pip's order, the last of which wins
        for name, variable in (("index-url", "UV_DEFAULT_INDEX"), ("cert", "SSL_CERT_FILE"), ("proxy", "HTTPS_PROXY")):
            if found := re.search(rf"^{section}\.{name}='(.+)'$", listing, re.MULTILINE):
                settings[variable] = found[1]
    return {**settings, **os.environ}


def _run(command: list[str], failure: str, environment: dict[str, str] | None = None) -> None:
    """Its progress goes to stderr, because the user's own command may be writing a file through stdout."""
    if subprocess.call(command, cwd=ROOT, env=environment, stdout=sys.stderr):
        sys.exit(failure)


def _succeeds(command: list[str]) -> bool:
    return Path(command[0]).exists() and not subprocess.run(command, capture_output=True).returncode


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
