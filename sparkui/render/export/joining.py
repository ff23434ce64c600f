"""Write a result where the user asks. The destination is checked before rendering and appears only when complete."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from engines.errors import UserError
from sparkui.files import move, remove, scratch_beside, sweep, sync
from sparkui.media.formats import CODECS, CONTAINERS, SEQUENCES, Codec
from sparkui.media.source import Source
from sparkui.media.tracks import track_changes
from sparkui.media.writing import frame_name, is_tone_mapped, join_video
from sparkui.render.export.parts import Encoding, claim_parts, lay_out_parts
from sparkui.render.export.record import write_record
from sparkui.render.plan import Plan
from sparkui.render.progress import Report, counted
from sparkui.render.storage import note_use


@dataclass(frozen=True)
class Destination:
    path: Path
    encoding: Encoding


def check_destination(
    output: str | Path, source: Path, codec: str | None = None, overwrite: bool = False
) -> Destination:
    path = Path(output).resolve()
    if path.exists() and any(source.samefile(replaced) for replaced in (path, *_frames_in(path))):
        raise UserError(
            f"Writing to {output} would put the result onto its source, {source.name}. Choose another name."
        )
    # A Path drops its trailing slash, so a name with no suffix means a folder too.
    is_folder = str(output).endswith(("/", os.sep)) or not path.suffix
    if path.exists() and path.is_dir() != is_folder:
        raise UserError(f"{output} is a {'file' if is_folder else 'folder'} already. Choose another name.")
    if is_folder and codec not in (None, *SEQUENCES):
        raise UserError(
            f"{output} is a folder of pictures. Use --codec {' or '.join(SEQUENCES)}, or name a video file."
        )
    video = None if is_folder else _video_codec(path, codec)
    destination = Destination(path, Encoding(path.suffix.lower() if video else SEQUENCES[codec or "png"], video))
    if not overwrite and (path.is_file() or _frames_in(path)):
        raise UserError(f"{output} exists already. Choose another name, or pass --overwrite to replace it.")
    nearest = next(folder for folder in path.parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UserError(
            f"{output} cannot be written, as {nearest} is not a folder that you may write to. Choose another."
        )
    return destination


def remarks_on(destination: Destination, source: Source) -> list[str]:
    """What the format will change or lose, for saying before a render."""
    if not (codec := destination.encoding.codec):
        return ["Pictures carry no sound."] if source.has_sound else []
    picture = ["The picture will be reduced to 8 bits."] if source.deep and not codec.deep_pixel_format else []
    picture += ["HDR will be tone-mapped."] if is_tone_mapped(source, codec) else []
    return picture + track_changes(source.companion, CONTAINERS[destination.path.suffix.lower()])


def export(plan: Plan, destination: Destination, report: Report) -> None:
    """`plan` must have been rendered with the destination's encoding."""
    path, encoding, source = destination.path, destination.encoding, plan.film.source
    parts = lay_out_parts(plan, encoding)
    sweep(path.parent)
    with scratch_beside(path) as scratch:
        joining = counted(parts, "Joining", len(parts), report)
        if encoding.codec:
            join_video(
                scratch, (part.video(encoding) for part in joining), source.timing_of(plan.frames), encoding.codec
            )
            sync(scratch)
        else:
            scratch.mkdir()
            files = (part.path / frame_name(n, encoding.suffix) for part in joining for n in range(len(part.frames)))
            for index, file in enumerate(files):
                sync(shutil.copyfile(file, scratch / frame_name(index, encoding.suffix)))
        if path.is_dir():
            _replace_frames(path, scratch)
        else:
            move(scratch, path)
    write_record(plan, path, remarks_on(destination, source), report)
    note_use(part.path for part in parts)
    claim_parts(plan, encoding, [])


def _video_codec(file: Path, name: str | None) -> Codec:
    container = CONTAINERS.get(file.suffix.lower())
    if container is None:
        raise UserError(
            f"{file.name} is not a format that can be written. End it in {', '.join(CONTAINERS)}, or / for PNG frames."
        )
    if name not in (None, *container.codecs):
        raise UserError(f"{file.name} cannot hold {name}. Use --codec {' or '.join(container.codecs)}.")
    return CODECS[name or container.codecs[0]]


def _frames_in(folder: Path) -> list[Path]:
    """The frames of an earlier export. Nothing else in a folder is ever touched."""
    return [
        file for file in folder.glob("*") if re.fullmatch(r"\d{6,}", file.stem) and file.suffix in SEQUENCES.values()
    ]


def _replace_frames(folder: Path, written: Path) -> None:
    for file in _frames_in(folder):
        remove(file)
    for file in _frames_in(written):
        move(file, folder / file.name)
