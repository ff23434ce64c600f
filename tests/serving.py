"""Start the app as a user does."""

import os
import re
import subprocess
import sys
from urllib.parse import urlsplit

import psutil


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
            process.kill()
        assert "Traceback" not in self.process.communicate()[1]
