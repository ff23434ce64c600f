import subprocess
import sys

import numpy as np
import pytest
from films import BEEP, beep_delay, number_of, numbered_frames, read_video, save_folder, save_picture

from sparkui import UserError, restore
from sparkui.cli import main


@pytest.fixture
def refusal(video, monkeypatch):
    """Runs `sparkui restore` beside film.mp4, checks that no file there changed, and gives the message."""

    def refusal(arguments):
        def files():
            return {file: file.read_bytes() for file in video.parent.iterdir() if file.is_file()}

        before = files()
        monkeypatch.chdir(video.parent)
        monkeypatch.setattr(sys, "argv", ["sparkui", "restore", *arguments.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert files() == before
        return stopped.value.code

    return refusal


def test_a_film_is_restored_with_progress_and_sound(video):
    source = video.rename(video.with_name("Opa's 100% 老电影 #1.MP4"))
    output = video.parent / "new folder/out.mp4"
    command = [sys.executable, "-m", "app", "restore", source, "-o", output, "--scale", "2", "--keyframes", "0,8"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Using Lite, because" in done.stderr
    assert "100%" in done.stderr
    frames = read_video(output)
    assert frames.shape == (12, 128, 192, 3)
    assert [number_of(frame) for frame in frames] == list(range(12))
    assert beep_delay(output) == pytest.approx(BEEP, abs=0.005)


def test_scores_are_printed_frame_by_frame(tmp_path, monkeypatch, capsys):
    truth = numbered_frames(2) // 2
    films = [str(save_folder(tmp_path / name, frames)) for name, frames in (("a", truth + 10), ("b", truth))]
    monkeypatch.setattr(sys, "argv", ["sparkui", "score", *films])
    with pytest.raises(SystemExit, match="0"):
        main()
    rows = [line.split(",") for line in capsys.readouterr().out.splitlines()]
    assert [row[:2] for row in rows] == [["frame", "psnr"], ["0", "28.13"], ["1", "28.13"], ["mean", "28.13"]]
    assert [row[3] for row in rows] == ["flicker", "", "0.000", "0.000"]


def test_help_needs_neither_torch_nor_gradio():
    script = "import sys, sparkui.cli; print({'torch', 'gradio'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("lost.mp4 -o out.mp4", "lost.mp4 does not exist"),
        ("empty.mp4 -o out.mp4", "empty.mp4 is empty"),
        ("notes.mp4 -o out.mp4", "notes.mp4 is not a video"),
        ("short.mp4 -o out.mp4", "short.mp4 is not a video, or is damaged"),
        ("film.mp4 -o film.mp4 --overwrite", "onto its source"),
        ("film.mp4 -o notes.mp4", "--overwrite"),
        ("film.mp4 -o out.gif", ".mp4, .mov, .mkv"),
        ("film.mp4 -o out.mp4 --codec ffv1", "Use --codec h264"),
        ("film.mp4 -o out.mp4 --keyframes 12", "from 0 to 11"),
        ("film.mp4 -o out.mp4 --reference 12=square.png", "from 0 to 11"),
        ("film.mp4 -o out.mp4 --reference 3=square.png", "square.png is 64×64"),
        ("film.mp4 -o out.mp4 --strength 2", "strength cannot be 2"),
        ("film.mp4 -o out.mp4 --upscaler-option sharp=1", "Choose from: thorough"),
        ("film.mp4 -o out.mp4 --take Soft", "no take named Soft"),
        ("film.mp4 -o out.mp4 --reference 3=notes.mp4", "not a picture"),
        ("film.mp4 -o out.mp4 --reference square.png", "FRAME=IMAGE"),
        ("film.mp4 -o out.mp4 --engine sparkvsr", "sparkui models get sparkvsr"),
        ("film.mp4 -o out.mp4 --engine topaz", "lite, sparkvsr, dove"),
        ("film.mp4 -o out.mp4 --upscaler magic", "bundled"),
        ("film.mp4 -o out.mp4 --option speed=9", "tolerance"),
        ("film.mp4 -o out.mp4 --option tolerance=9", "tolerance cannot be 9"),
        ("film.mp4 -o out.mp4 --guidance nan", "guidance cannot be nan"),
        ("film.mp4 -o out.mp4 --scale 5", "scale cannot be 5"),
        ("film.mp4 -o out.mp4 --preview 8-12", "from 0 to 11"),
        ("film.mp4 -o out.mp4 --preview 8-2", "in order"),
        ("film.mp4 -o out.mp4 --box 90,0,10,10", "96×64"),
        ("film.mp4 -o out.mp4 --box 10x10", "LEFT,TOP,WIDTH,HEIGHT"),
        ("film.mp4 -o out.mp4 --engine dove --model someone/dove", "hf download someone/dove"),
        ("film.mp4 -o out.mp4 --fps 18", "own timing"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, words, video, refusal):
    video.with_name("empty.mp4").touch()
    video.with_name("notes.mp4").write_text("Reel 3 is missing.")
    video.with_name("short.mp4").write_bytes(video.read_bytes()[:2000])
    save_picture(video.with_name("square.png"), np.zeros((64, 64, 3), np.uint8))
    assert words in refusal(arguments)


def test_a_folder_of_scans_is_not_written_onto(tmp_path):
    scans = save_folder(tmp_path / "scans", numbered_frames(2))
    with pytest.raises(UserError, match="onto its source"):
        restore(scans, f"{scans}/", overwrite=True)


def test_an_interrupted_export_leaves_the_earlier_file(video, tmp_path):
    def interrupt(progress):
        if progress.stage == "Joining" and progress.done:
            raise KeyboardInterrupt

    output = tmp_path / "out/film.mp4"
    output.parent.mkdir()
    output.write_text("yesterday's")
    with pytest.raises(KeyboardInterrupt):
        restore(video, output, scale=1, overwrite=True, progress=interrupt)
    assert [file.read_text() for file in output.parent.iterdir()] == ["yesterday's"]


def test_wildcards_that_the_shell_left_are_expanded_and_brackets_are_not(video, monkeypatch):
    for name in ("reel [1] a.mp4", "reel [1] b.mp4", "reel 1 c.mp4"):
        video.with_name(name).write_bytes(video.read_bytes())
    monkeypatch.chdir(video.parent)
    monkeypatch.setattr(sys, "argv", ["sparkui", "restore", "reel [1] *.mp4", "-o", "out", "--engine", "bypass"])
    with pytest.raises(SystemExit):
        main()
    assert sorted(file.name for file in video.parent.glob("out/*.mp4")) == ["reel [1] a.mp4", "reel [1] b.mp4"]
