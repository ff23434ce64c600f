"""The unit tests of the viewer's JavaScript, which Deno runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("static/*_test.js")), ids=lambda file: file.stem)
def test_javascript(file):
    command, quiet = [sys.executable, "-m", "deno", "test", file], {"DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | quiet, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
