"""The usual way to scrub a film in Gradio, as a yardstick: a Slider, a function and an Image, all as they come."""

import sys
from pathlib import Path

import gradio as gr

from sparkui.media import open_source
from sparkui.media.pictures import to_levels

if __name__ == "__main__":
    source = open_source(Path(sys.argv[1]))
    with gr.Blocks(analytics_enabled=False) as page:
        slider, image = gr.Slider(0, len(source) - 1, step=1, label="Frame"), gr.Image(interactive=False)
        slider.input(lambda frame: to_levels(source.frame(frame), deep=False), slider, image)
    print(page.launch(prevent_thread_lock=True, quiet=True)[1], file=sys.stderr)
    page.block_thread()
