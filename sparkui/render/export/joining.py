"""Join an export's parts, with the source's other tracks. It appears at its destination only when complete."""

import shutil

from sparkui.files import scratch_beside, sweep, sync
from sparkui.media.formats import CONTAINERS
from sparkui.media.source import Source
from sparkui.media.tracks import rehearse_tracks, track_changes
from sparkui.media.writing import frame_name, is_tone_mapped, join_video
from sparkui.render.export.destination import Destination, publish
from sparkui.render.export.parts import Encoding, claim_parts, lay_out_parts
from sparkui.render.export.record import write_record
from sparkui.render.plan import Plan
from sparkui.render.progress import Progress, Report, counted
from sparkui.render.recognizing import source_checksum
from sparkui.render.storage import note_use


def remarks_on(encoding: Encoding, source: Source) -> list[str]:
    """What the format will change or lose, as far as that is known at once."""
    tracks = encoding.codec and source.companion and track_changes(source.companion, CONTAINERS[encoding.suffix], {})
    return [*_picture_remarks(encoding, source), *(tracks or ())]


def rehearse(encoding: Encoding, source: Source, report: Report) -> list[str]:
    """All that the format will change or lose. Raises UserError if the sound cannot be written, before any render."""
    if not (encoding.codec and source.companion):
        return _picture_remarks(encoding, source)
    seconds = float(source.times[-1] - source.times[0] + 1 / source.rate)
    report(Progress("Checking the sound", 0, 1))
    tracks = rehearse_tracks(source.companion, CONTAINERS[encoding.suffix], seconds)
    report(Progress("Checking the sound", 1, 1))
    return [*_picture_remarks(encoding, source), *tracks]


def export(plan: Plan, destination: Destination, remarks: list[str], report: Report) -> list[str]:
    """Return any warnings. `plan` was rendered with the destination's encoding, and `remarks` go into the record."""
    path, encoding, source = destination.path, destination.encoding, plan.film.source
    parts, sha256 = lay_out_parts(plan, encoding), source_checksum(plan.film, report)
    near = path / "frames" if path.is_dir() else path  # a folder may be another disk than its parent
    sweep(near.parent)
    with scratch_beside(near) as scratch:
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
        more = publish(scratch, destination)
    write_record(plan, path, encoding, sha256, remarks)
    note_use(part.path for part in parts)
    claim_parts(plan, encoding, [])
    return more


def _picture_remarks(encoding: Encoding, source: Source) -> list[str]:
    if not (codec := encoding.codec):
        return ["Pictures carry no sound."] * source.has_sound + ["Pictures carry no timecode."] * bool(source.timecode)
    reduced = ["The picture will be reduced to 8 bits."] if source.deep and not codec.deep_pixel_format else []
    return reduced + ["HDR will be tone-mapped."] * is_tone_mapped(source, codec)
