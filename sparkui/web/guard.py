"""Stands before every route, Gradio's and ours alike."""

import os
import secrets
from base64 import b64encode
from dataclasses import dataclass
from threading import Event
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from engines.errors import UserError

LOGIN = "SPARKUI_LOGIN"
LOOPBACK = ("127.0.0.1", "localhost")
SELF_TEST = "/gradio_api/startup-events"  # Gradio calls this itself as it starts, with no login


def choose_login(host: str) -> str | None:
    """Return the login as NAME:PASSWORD, or None. An address that other machines can reach always gets one."""
    given = os.environ.get(LOGIN)
    if given and not all(given.partition(":")):
        raise UserError(f"{LOGIN} lacks a name or a password. Set it to NAME:PASSWORD.")
    return given or (None if host in LOOPBACK else f"sparkui:{secrets.token_urlsafe(12)}")


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    login: str | None
    started: Event

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope["path"], Headers(scope=scope))
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> ASGIApp | None:
        host = headers.get("host", "")
        # A web page can point a name of its own at this machine, and so pass for the app's own page.
        if not self.login and host.partition(":")[0] not in LOOPBACK:
            return PlainTextResponse(f"Open SparkUI at {LOOPBACK[0]}, or start it with --host.", 400)
        # Browsers send a login that they know along with another site's requests too.
        if "origin" in headers and urlsplit(headers["origin"]).netloc != host:
            return PlainTextResponse("SparkUI takes no requests from other sites.", 403)
        if not self.login or (path == SELF_TEST and not self.started.is_set()):
            return None
        if secrets.compare_digest(
            headers.get("authorization", "").encode(), b"Basic " + b64encode(self.login.encode())
        ):
            return None
        return PlainTextResponse("Log in.", 401, {"WWW-Authenticate": 'Basic realm="SparkUI", charset="UTF-8"'})
