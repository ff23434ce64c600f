"""The dialog that shows what `sparkui doctor` prints."""

from dataclasses import asdict

import gradio as gr

from sparkui.diagnostics.doctor import diagnose, unused_card
from sparkui.web.components import button, template, text
from sparkui.web.wiring import PRIVATE

FINDINGS = """
{{#each value}}<div class="finding{{#if is_fault}} fault{{/if}}"><b>{{topic}}</b>
<span>{{text}}{{#each commands}}<code>{{this}}</code>{{/each}}</span></div>
{{else}}Looking at this machine…{{/each}}
"""


def doctor_panel(opener: gr.Button, blocks: gr.Blocks) -> None:
    with gr.Column(elem_id="doctor", elem_classes="dialog", visible=False) as panel:
        text("Doctor", elem_classes="heading")
        findings = template(FINDINGS, [], elem_id="findings")
        text("Stop SparkUI before you run a command that installs torch.", elem_classes="hint")
        close = button("Close", elem_classes="close")

    def warn() -> object:
        card = unused_card()
        return gr.update(value="GPU not used…", variant="stop", min_width=130) if card and card.is_fault else gr.skip()

    opened = opener.click(lambda: gr.update(visible=True), None, panel, queue=False, **PRIVATE)
    opened.then(lambda: [asdict(finding) for finding in diagnose()], None, findings, queue=False, **PRIVATE)
    close.click(lambda: gr.update(visible=False), None, panel, queue=False, **PRIVATE)
    blocks.load(warn, None, opener, queue=False, **PRIVATE)
