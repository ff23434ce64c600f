"""A stand-in for fal.ai's queue on loopback, after its documentation: submit, poll the status, fetch or cancel."""

import base64
import io
import json
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from loopback import QuietHandler, listening
from PIL import Image

KEY = "id:secret"


@dataclass
class Fal:
    answer: Callable  # from the picture that was sent to a status and a body, or to None for a request that never ends
    address: str = ""
    requests: list[dict] = field(default_factory=list)
    cancelled: int = 0
    stored: int = 0  # requests that did not ask to be left out of the history
    loses_replies: bool = False


def picture_reply(levels):
    Image.fromarray(levels).save(content := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
    return 200, {"images": [{"url": url, "content_type": "image/png"}], "description": ""}


@contextmanager
def queueing(answer):
    fal, answers = Fal(answer), []

    class Handler(QuietHandler):
        def do_POST(self):
            arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.headers["Authorization"] != f"Key {KEY}":
                return self.reply(401, {"detail": "No user found for Key ID and Secret"})
            assert self.path == "/fal-ai/nano-banana-pro/edit"
            fal.requests.append(arguments)
            fal.stored += self.headers["X-Fal-Store-IO"] != "0"
            if fal.loses_replies:
                return None
            (url,) = arguments["image_urls"]
            answers.append(fal.answer(np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))))))
            base = f"{fal.address}/fal-ai/nano-banana-pro/requests/1"
            urls = {"response_url": base, "status_url": f"{base}/status", "cancel_url": f"{base}/cancel"}
            return self.reply(200, {"request_id": "1", **urls})

        def do_GET(self):
            if "/status" not in self.path:
                return self.reply(*answers[-1])
            done = {"status": "COMPLETED", "logs": None, "metrics": {}}
            return self.reply(*((200, done) if answers[-1] else (202, {"status": "IN_QUEUE", "queue_position": 3})))

        def do_PUT(self):
            fal.cancelled += 1
            self.reply(202, {"status": "CANCELLATION_REQUESTED"})

        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with listening(Handler) as fal.address:
        yield fal
