"""Publish Real-ESRGAN on loopback, in place of its makers' releases.

It is a tiny network with random weights, unless REAL_ESRGAN names a file of the real one.
"""

import hashlib
import io
import os
from contextlib import contextmanager
from pathlib import Path

import torch
from hub import serving
from spandrel.architectures import ESRGAN

from engines.contract import Download, RemoteFile
from engines.runtime.checkpoint_files import read_weights
from engines.upscalers.files import REAL_ESRGAN

REAL_FILE = os.environ.get("REAL_ESRGAN")
PATH = "/RealESRGAN_x4plus.pth"
# The app and its workers are processes of their own, and Python runs this as each starts.
SITECUSTOMIZE = """
from engines.contract import Download, RemoteFile
from engines.upscalers.files import REAL_ESRGAN
vars(REAL_ESRGAN.weights)["download"] = {!r}
"""


@contextmanager
def publishing_real_esrgan(folder, monkeypatch):
    torch.manual_seed(0)
    tensors = read_weights(Path(REAL_FILE)) if REAL_FILE else ESRGAN.ESRGAN(num_filters=8, num_blocks=1).state_dict()
    torch.save({"params_ema": tensors}, content := io.BytesIO())
    with serving({PATH: content.getvalue()}) as host:
        file = RemoteFile(PATH[1:], hashlib.sha256(content.getvalue()).hexdigest(), host.address + PATH)
        monkeypatch.setitem(vars(REAL_ESRGAN.weights), "download", download := Download("", "", (file,)))
        (folder / "site").mkdir()
        (folder / "site/sitecustomize.py").write_text(SITECUSTOMIZE.format(download))
        monkeypatch.setenv("PYTHONPATH", str(folder / "site"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield host
