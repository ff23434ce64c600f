"""Start the web app."""

import logging
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from engines.errors import UserError
from sparkui.media.limits import LARGEST_UPLOAD
from sparkui.render.opening import open_path
from sparkui.web.library import Library
from sparkui.web.page import build_page
from sparkui.web.routes import STATIC, build_routes
from sparkui.web.routes.replies import refusal

LOOPBACK = ["127.0.0.1", "localhost"]

log = logging.getLogger("sparkui")


def serve(source: Path | None, host: str, port: int | None) -> None:
    """Run until interrupted."""
    if source:
        open_path(source)  # which makes it the project that a page opens first
    library = Library(local=host in LOOPBACK)
    # Checking the Host header keeps out web pages that point a name of their own at this machine.
    middleware = [Middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK)] if library.local else []
    page = build_page(library)
    try:
        _, address, _ = page.launch(
            server_name=host,
            server_port=port,
            app_kwargs={
                "routes": build_routes(library),
                "middleware": middleware,
                "exception_handlers": {UserError: refusal, OSError: refusal},
            },
            theme=_theme(),
            css_paths=[STATIC / "page.css", STATIC / "viewer.css"],
            js="document.body.classList.add('dark')",
            max_file_size=LARGEST_UPLOAD,
            share=False,
            ssr_mode=False,
            run_history=False,
            enable_monitoring=False,
            footer_links=[],
            quiet=True,
            prevent_thread_lock=True,
        )
    except OSError as error:
        raise UserError(
            f"Nothing can listen at {host}, port {port or 7860}. Choose another --port or --host."
        ) from error
    log.info(f"SparkUI is at {address} - open that in a browser. Press Ctrl+C to stop.")
    if not library.local:
        log.warning("There is no login: anyone who can reach this address can see and change your projects.")
    page.block_thread()


def _theme() -> gr.Theme:
    """Neutral grays, so that pictures can be judged, and the system's fonts, so that nothing is fetched."""
    return gr.themes.Base(
        primary_hue="amber",
        secondary_hue="amber",
        neutral_hue="neutral",
        spacing_size="sm",
        radius_size="sm",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(
        body_background_fill_dark="*neutral_900",
        button_primary_background_fill_dark="*primary_500",
        button_primary_background_fill_hover_dark="*primary_400",
        button_primary_text_color_dark="*neutral_950",
        button_secondary_background_fill_dark="*neutral_700",
        button_secondary_background_fill_hover_dark="*neutral_600",
    )
