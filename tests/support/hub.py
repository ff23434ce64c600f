"""A stand-in for the hub on loopback, which serves one folder."""

import hashlib
from contextlib import contextmanager
from dataclasses import dataclass, field

from loopback import QuietHandler, listening


@dataclass
class Hub:
    files: dict[str, bytes]  # by the address's path
    checksums: dict[str, str]  # of the files as they were uploaded
    address: str = ""
    fetched: list[tuple[str, int]] = field(default_factory=list)  # each path, and the byte that it was asked from
    refusals: dict[str, int] = field(default_factory=dict)  # a status, by path
    tokens: dict[str, str | None] = field(default_factory=dict)  # the last that each path was asked for with


@contextmanager
def serving(files):
    hub = Hub(files, {path: hashlib.sha256(content).hexdigest() for path, content in files.items()})

    class Handler(QuietHandler):
        def do_HEAD(self):
            content = hub.files.get(self.path.removeprefix("/storage"))
            hub.tokens[self.path] = self.headers["Authorization"]
            if content is None or self.path in hub.refusals:
                self.send_error(hub.refusals.get(self.path, 404))
                return None
            if self.path.endswith(".safetensors") and not self.path.startswith("/storage"):
                return self.redirect(content)
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(content) - start))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.end_headers()
            return start

        def redirect(self, content):
            """The hub keeps large files elsewhere."""
            self.send_response(302)
            self.send_header("Location", f"{hub.address}/storage{self.path}")
            self.send_header("X-Linked-ETag", hub.checksums[self.path])
            self.send_header("X-Linked-Size", str(len(content)))
            self.send_header("Content-Length", "0")
            self.end_headers()

        def do_GET(self):
            if (start := self.do_HEAD()) is not None:
                hub.fetched.append((path := self.path.removeprefix("/storage"), start))
                self.wfile.write(hub.files[path][start:])

    with listening(Handler) as hub.address:
        yield hub
