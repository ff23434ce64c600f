"""Windows will not replace or delete an open file. Elsewhere, its refusals are imitated."""

import os
from pathlib import Path
from threading import Timer

import pytest

from sparkui.common.files import atomic_folder, discard, is_complete, remove, write_atomically


@pytest.fixture
def hold(monkeypatch):
    """Keeps a file open for a moment, as a page does."""

    def hold(file):
        opened = file.open("rb")
        Timer(0.2, opened.close).start()
        for name in ("replace", "unlink") if os.name != "nt" else ():

            def refusing(*paths, action=getattr(os, name), **options):  # noqa: B008
                if not opened.closed and any(Path(path) in (file, file.parent, Path(file.name)) for path in paths):
                    raise PermissionError(13, "The file is being used by another process")
                return action(*paths, **options)

            monkeypatch.setattr(os, name, refusing)

    return hold


def test_saving_waits_for_a_reader(hold, tmp_path):
    write_atomically(file := tmp_path / "saved/job", b"running")
    hold(file)
    write_atomically(file, b"done")
    assert [each.read_bytes() for each in file.parent.iterdir()] == [b"done"]


@pytest.mark.parametrize("delete", [discard, remove])
def test_deleting_a_folder_waits_for_a_reader(delete, hold, tmp_path):
    write_atomically(file := tmp_path / "cache/segment/frame", b"pixels")
    hold(file)
    delete(file.parent)
    assert list((tmp_path / "cache").iterdir()) == []


def test_publishing_waits_for_a_virus_scanner(hold, tmp_path):
    with atomic_folder(tmp_path / "segment") as folder:
        (folder / "frame").write_bytes(b"pixels")
        hold(folder / "frame")
    assert is_complete(tmp_path / "segment")
