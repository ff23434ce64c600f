"""Start the app as a user does."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import pytest

from sparkui.jobs.queue import jobs_of


class Server:
    """On a port of its own choosing, which it keeps if it is started again."""

    def __init__(self, folder, *arguments):
        self.folder, self.arguments, self.address = folder, arguments, None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        port = ["--port", str(urlsplit(self.address).port)] if self.address else []
        command, said = [sys.executable, "-m", "app", *self.arguments, *port], ""
        environment = os.environ | {"GRADIO_TEMP_DIR": str(self.folder / "gradio")}
        self.process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        while not (found := re.search(r"http://\S+", said)):
            said += (line := self.process.stderr.readline())
            assert line, said
        self.address = found[0]

    def kill(self):
        """With its workers, as a power cut would."""
        for process in (*self.process.children(recursive=True), self.process):
            with suppress(psutil.NoSuchProcess):  # on Windows, a launcher ends with its child
                process.kill()
        assert "Traceback" not in self.process.communicate()[1]


def wait_for(project, job, condition=lambda job: not job.active):
    for _ in range(2400):
        if condition(found := next(each for each in jobs_of(project) if each.id == job.id)):
            return found
        time.sleep(0.05)
    pytest.fail(f"The job is still {found}")
