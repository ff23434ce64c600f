"""The panel for what is done to rendered frames: the grade, the source's share and grain.

The grade's controls are worked by static/grading/panel.js, so that the picture follows a slider while it moves.
"""

import json

from sparkui.project.grade import Grade
from sparkui.project.settings import Finishing
from sparkui.web.components import fold, template
from sparkui.web.panels.binding import setting_controls
from sparkui.web.routes import STATIC
from sparkui.web.wiring import Wiring

MOUNT = """import(new URL("viewer/grading/panel.js", document.baseURI)).then(({ mount }) => mount(element));"""


def finishing_panel(wiring: Wiring) -> None:
    sliders = [{"name": name, **schema} for name, schema in Grade.model_json_schema()["properties"].items()]
    html = (STATIC / "grading/panel.html").read_text(encoding="utf-8")
    template(html, {"sliders": sliders, "neutral": json.dumps(Grade().model_dump())}, MOUNT)
    with fold("Grain and texture"):
        wiring.notice("finishing-notice")
        setting_controls(wiring, Finishing)
