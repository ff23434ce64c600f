"""Start the web app."""

import os
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from threading import Event

import gradio as gr
from starlette.middleware import Middleware

from engines.errors import UserError
from sparkui.common.notices import log
from sparkui.media.limits import LARGEST_UPLOAD
from sparkui.web.guard import LOGIN, Guard, choose_login
from sparkui.web.library import Library
from sparkui.web.page import build_page
from sparkui.web.routes import STATIC, build_routes
from sparkui.web.routes.replies import refusal
from sparkui.workbench.opening import open_path


def serve(
    source: Path | None, host: str, port: int | None, folders: Sequence[Path] = (), open_browser: bool = False
) -> None:
    """Run until interrupted."""
    login, started = choose_login(host), Event()
    for folder in (folder for folder in folders if not folder.is_dir()):
        raise UserError(f"{folder} is not a folder. Give --folder one that holds the films to share.")
    if source:
        open_path(source)  # which makes it the project that a page opens first
    library = Library(tuple(folder.resolve() for folder in folders) if login or folders else None)
    page = build_page(library)
    try:
        _, address, _ = page.launch(
            server_name=host,
            server_port=port,
            app_kwargs={
                "routes": build_routes(library),
                "middleware": [Middleware(Guard, login, started)],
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
    started.set()
    if login and not os.environ.get(LOGIN):
        log.info("Log in as {} with the password {} - or set {} to choose your own.".format(*login.split(":"), LOGIN))
    log.info(f"SparkUI is at {address} - open that in a browser. Press Ctrl+C to stop.")
    if open_browser:
        webbrowser.open(address)
    page.block_thread()


def _theme() -> gr.Theme:
    """Return a theme of neutral grays, so that pictures can be judged, and system fonts, so that nothing is fetched."""
    return gr.themes.Base(
        primary_hue="amber",
        secondary_hue="amber",
        neutral_hue="neutral",
        spacing_size="sm",
        radius_size="sm",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(
        body_text_color_subdued_dark="#b5b5b5",
        input_placeholder_color_dark="*neutral_400",
        checkbox_border_color_dark="*neutral_400",
        body_background_fill_dark="*neutral_900",
        button_primary_background_fill_dark="*primary_500",
        button_primary_background_fill_hover_dark="*primary_400",
        button_primary_text_color_dark="*neutral_950",
        button_secondary_background_fill_dark="*neutral_700",
        button_secondary_background_fill_hover_dark="*neutral_600",
    )
