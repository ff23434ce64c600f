"""Commands for messages, written so that they run as printed, also where SparkUI's environment is not activated."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig


def sparkui_command(*arguments: str) -> str:
    installed = shutil.which("sparkui", path=sysconfig.get_path("scripts"))
    return _joined(installed if installed and installed != shutil.which("sparkui") else "sparkui", *arguments)


def python_command(*arguments: str) -> str:
    return _joined(sys.executable, *arguments)


def _joined(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
