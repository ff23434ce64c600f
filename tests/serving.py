"""Start the app as a user does."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import psutil


@contextmanager
def serving(folder, *arguments):
    """Gives its address, on a port of its own choosing, and what it said before that."""
    environment, said = os.environ | {"GRADIO_TEMP_DIR": str(folder / "gradio")}, ""
    server = psutil.Popen([sys.executable, "-m", "app", *arguments], stderr=subprocess.PIPE, text=True, env=environment)
    try:
        while not (found := re.search(r"http://\S+", said)):
            said += (line := server.stderr.readline())
            assert line, said
        yield found[0], said
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        errors = server.communicate()[1]
    assert "Traceback" not in errors
