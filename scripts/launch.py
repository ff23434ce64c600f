"""Set SparkUI up in .venv if need be, and then start it or test it, on Linux, macOS or Windows.

    python scripts/launch.py start [ARGUMENTS]    run `sparkui`; with no arguments, that is the web app
    python scripts/launch.py test [ARGUMENTS]     run pytest
    python scripts/launch.py setup [dev]          only set up; dev adds the test tools

This runs before anything is installed, and must still start on a Python that is too old, in order to say so.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from installing import ROOT, program, set_up


def main() -> None:
    action, *arguments = sys.argv[1:] or [""]
    if action == "start":
        if set_up(dev=False) and arguments != ["doctor"]:
            show_doctor()
        hand_over([program("sparkui"), *arguments])
    elif action == "test":
        set_up(dev=True)
        os.chdir(ROOT)
        install_browser = [program("python"), "-m", "playwright", "install", "--only-shell", "chromium"]
        if not shutil.which("chromium") and subprocess.call(install_browser):
            print("Chromium could not be installed, so the browser's tests will be skipped.", file=sys.stderr)
        hand_over([program("python"), "-m", "pytest", *arguments])
    elif action == "setup" and arguments in ([], ["dev"]):
        if set_up(dev=bool(arguments)):
            show_doctor()
    else:
        sys.exit(__doc__.rpartition("\n\n")[0])


def show_doctor() -> None:
    """On stderr, because the command that follows may be writing a file through stdout."""
    subprocess.call([program("sparkui"), "doctor"], stdout=sys.stderr)


def hand_over(command: list[str]) -> NoReturn:
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows has no true exec. Ctrl+C reaches the child too, which ends in its own time.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Set-up was interrupted. Run the same command to go on; finished downloads are kept.")
