"""Every setting gets its option, control, cache key and line in the record from its one declaration."""

import json

import gradio as gr
import pytest
import typer
from films import numbered_frames, save_folder

from sparkui import restore
from sparkui.cli import cli
from sparkui.common.hashing import digest
from sparkui.export.record import record_file
from sparkui.project.settings import GuidanceSettings, Settings
from sparkui.render.plan import make_plan
from sparkui.web.library import Library
from sparkui.web.page import build_page
from sparkui.workbench.snapshot import read_snapshot

DECLARED = {name: field for name, field in Settings.model_fields.items() if field.description}
CHANGES = {"scale": 2, "guidance": 0.5, "color_only": True, "match_color": True, "mix": 0.5, "grain": 0.5}


def test_each_setting_is_an_option_with_its_help():
    options = {option.name: option for option in typer.main.get_group(cli).commands["restore"].params}
    for name, field in DECLARED.items():
        assert options[name].opts == [f"--{name.replace('_', '-')}"]
        assert options[name].help.startswith(field.description)
    assert options["guidance"].metavar == "0..4"


def test_each_setting_without_a_control_of_its_own_is_given_one():
    blocks = build_page(Library()).blocks.values()
    labels = [block.label for block in blocks if isinstance(block, gr.Slider | gr.Checkbox | gr.Dropdown)]
    wanted = [schema["title"] for schema in Settings.model_json_schema()["properties"].values()]
    assert {"Grain", "Sharpen", "Strength"} < set(wanted)
    assert [labels.count(label) for label in wanted] == [1] * len(wanted)


def test_an_unknown_keyword_is_refused_like_any_function_does(video, tmp_path):
    with pytest.raises(TypeError, match="sacle"):
        restore(video, tmp_path / "out.mp4", sacle=None)


@pytest.mark.parametrize("name", CHANGES)
def test_a_setting_renders_again_only_what_its_stage_affects(name, project):
    def keys(take):
        segment = make_plan(read_snapshot(project).film, take).segments[0]
        return [segment.latents, segment.path, digest(segment.finished_key)]

    blind = project.read().take.with_settings(scale=1)
    guided = blind.with_picks([read_snapshot(project).film.time(0)])
    same = {"scale": 0, "mix": 2, "grain": 2}.get(name, 1)
    kept = [
        one == other
        for one, other in zip(keys(guided), keys(guided.with_settings(**{name: CHANGES[name]})), strict=True)
    ]
    assert kept == [True] * same + [False] * (3 - same)
    assert (keys(blind) == keys(blind.with_settings(**{name: CHANGES[name]}))) == (
        name in GuidanceSettings.model_fields
    )


def test_the_record_has_the_settings(tmp_path):
    written = restore(save_folder(tmp_path / "in", numbered_frames(2)), tmp_path / "out.mkv", **CHANGES)
    shot = json.loads(record_file(written).read_text())["shots"][0]
    assert CHANGES.items() < shot.items()
