"""Nano Banana Pro, at fal.ai: an image model that edits a frame as a prompt asks. Each call is paid for."""

import os
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.request import urlopen

import cv2
import numpy as np

from engines.contract import Options, Upscaler, Weights, setting
from engines.errors import UserError
from engines.imaging.align import align
from engines.imaging.pixels import Picture, Size

if TYPE_CHECKING:
    import httpx

APPLICATION = "fal-ai/nano-banana-pro/edit"
SECONDS_TO_SEND, SECONDS_TO_WAIT = 120, 300
TASK = (
    "Restore this frame of an old film at a higher resolution. Remove blur, grain and compression damage. "
    "Keep the framing, every face and every object exactly as and where they are."
)


class PromptOptions(Options):
    task: str = setting(TASK, "Task", "What to do to the frame.", min_length=3)
    content: str = setting("", "Content", "What it shows: people, place, period, colors.")


def _edit(options: PromptOptions, frame: Picture, scale: int) -> Picture:
    import fal_client

    size = Size.of(frame).times(scale)
    png = cv2.imencode(".png", np.rint(frame[..., ::-1].clip(0, 1) * 255).astype(np.uint8))[1].tobytes()
    arguments = {
        "prompt": f"{options.task}\nThe frame shows: {options.content}" if options.content.strip() else options.task,
        # In the request and the reply themselves, so that neither picture is left at a public address.
        "image_urls": [fal_client.encode(png, "image/png")],
        "sync_mode": True,
        "num_images": 1,
        "aspect_ratio": "auto",
        "output_format": "png",
        "resolution": "1K" if max(size) <= 1536 else "2K" if max(size) <= 3000 else "4K",
    }
    return align(_picture_in(_ask(arguments)), frame, size)


def _ask(arguments: dict[str, Any]) -> dict[str, Any]:
    import fal_client
    import httpx

    if not (key := os.environ.get("FAL_KEY", "").strip()):
        raise UserError("Nothing was sent, as there is no key for fal.ai. Set FAL_KEY, and start SparkUI again.")
    deadline = time.monotonic() + SECONDS_TO_WAIT
    try:
        request = fal_client.SyncClient(key).get_handle(APPLICATION, _submit(arguments, key))
        try:
            if any(time.monotonic() > deadline for _ in request.iter_events()):
                raise UserError(f"fal.ai gave no picture in {SECONDS_TO_WAIT} s, so it was cancelled. Try again later.")
        except BaseException:  # the user's Cancel too: a request that is still queued then costs nothing
            with suppress(httpx.HTTPError, fal_client.FalClientError):
                request.cancel()
            raise
        return request.get()
    except fal_client.FalClientHTTPError as error:
        raise _refusal(error.response) from None
    except httpx.HTTPError as error:
        raise UserError(
            f"The connection to fal.ai failed ({type(error).__name__}) after the frame was sent, so it may have been "
            "charged for. Check the connection, and your requests at fal.ai, before sending it again."
        ) from None


def _submit(arguments: dict[str, Any], key: str) -> str:
    """Return the new request's id. The client's own `submit` sends again when a reply is lost, which may pay twice."""
    import fal_client.client
    import httpx

    # Without the second header, fal.ai stores the request, and the frame in it.
    headers = {"Authorization": f"Key {key}", "X-Fal-Store-IO": "0"}
    address = fal_client.client.QUEUE_URL_FORMAT + APPLICATION
    try:
        response = httpx.post(address, json=arguments, headers=headers, timeout=SECONDS_TO_SEND)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise UserError(
            f"Nothing was sent, as fal.ai could not be reached ({type(error).__name__}). Check the connection."
        ) from None
    if not response.is_success:
        raise _refusal(response)
    return response.json()["request_id"]


def _refusal(response: "httpx.Response") -> UserError:
    try:
        detail = response.json()["detail"]
    except (ValueError, KeyError, TypeError):
        detail = response.reason_phrase
    words = " ".join(each.get("msg", "") for each in detail) if isinstance(detail, list) else str(detail)
    remedy = {401: "Check FAL_KEY", 403: "Check your account", 422: "Change the prompts, or choose another frame"}
    return UserError(f"fal.ai refused: {words[:300].rstrip('.')}. {remedy.get(response.status_code, 'Try later')}.")


def _picture_in(reply: dict[str, Any]) -> Picture:
    url, levels = (reply.get("images") or [{}])[0].get("url", ""), None
    if url.startswith(("data:", "https:")):
        with urlopen(url, timeout=SECONDS_TO_WAIT) as response:
            content = np.frombuffer(response.read(), np.uint8)
        levels = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB) if content.size else None
    if levels is None:
        said = f" It said: {reply['description'][:300]}" if reply.get("description") else ""
        raise UserError(f"fal.ai sent no picture.{said} Change the prompts, or try again.")
    return levels.astype(np.float32) / 255


NANO_BANANA = Upscaler(
    "nano-banana",
    "Nano Banana Pro",
    Weights.none(),
    PromptOptions,
    load=lambda _, options: partial(_edit, options),
    service="fal.ai",
)
