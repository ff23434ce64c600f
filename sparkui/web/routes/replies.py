"""What all routes answer with."""

from collections.abc import Callable

from fastapi import Request
from fastapi.responses import JSONResponse, Response

from engines.errors import UserError, describe
from engines.imaging.pixels import Picture, Size, resize
from sparkui.media.hdr import for_display
from sparkui.media.pictures import encode, encode_proxy, to_levels
from sparkui.media.source import ColorTags
from sparkui.render.restoring import RESULT_PROXY_SIDE
from sparkui.workbench.proxies import PROXY_SIDE
from sparkui.workbench.snapshot import Snapshot

Open = Callable[[str], Snapshot]

FRESH = {"Cache-Control": "no-store"}  # the same address gives another picture after an edit


def png(picture: Picture, color: ColorTags) -> Response:
    return Response(encode(to_levels(for_display(picture, color), deep=False)), media_type="image/png", headers=FRESH)


def jpeg(picture: Picture, color: ColorTags, longest: int = RESULT_PROXY_SIDE) -> Response:
    if color.is_hdr:  # smaller, as tone mapping would not keep up with playing
        picture = for_display(resize(picture, Size.of(picture).within(min(longest, PROXY_SIDE))), color)
    return Response(encode_proxy(to_levels(picture, deep=False), longest), media_type="image/jpeg", headers=FRESH)


def nothing() -> Response:
    return Response(status_code=204, headers=FRESH)


def refusal(_: Request, error: Exception) -> Response:
    assert isinstance(error, UserError | OSError)
    return JSONResponse({"error": describe(error)}, status_code=404, headers=FRESH)
