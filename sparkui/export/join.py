"""Join an export's parts, with the source's other tracks. It appears at its destination only when complete."""

import shutil

from sparkui.common.files import remove_partials, scratch_beside, sync
from sparkui.common.notices import Notice
from sparkui.common.progress import Progress, Report, with_progress
from sparkui.export.destination import Destination, publish
from sparkui.export.encoding import Encoding
from sparkui.export.parts import claim_parts, lay_out_parts
from sparkui.export.record import write_record
from sparkui.export.timing import delivered_timecode, delivered_timing
from sparkui.film.identity import source_checksum
from sparkui.film.storage import mark_used
from sparkui.media.formats import CONTAINERS
from sparkui.media.limits import check_size
from sparkui.media.source import Source
from sparkui.media.tracks import check_tracks, track_changes
from sparkui.media.writing import frame_name, is_tone_mapped, join_video
from sparkui.render.plan import Plan


def export_remarks(encoding: Encoding, source: Source) -> list[str]:
    """Return what the format will change or lose, as far as that is known at once."""
    sound = source.sound_source
    tracks = track_changes(sound, CONTAINERS[encoding.suffix], {}) if encoding.codec and sound else []
    return [*_picture_remarks(encoding, source), *tracks]


def check_export(encoding: Encoding, source: Source, report: Report) -> list[Notice]:
    """Return all that the format will change or lose. Raises UserError if the timecode, size or sound is unfit."""
    delivered_timecode(source, encoding.delivery)
    if encoding.delivery.height:
        check_size("The picture at that size", encoding.delivery.picture_size(source.size), "Choose a smaller one")
    notices = [Notice(remark) for remark in _picture_remarks(encoding, source)]
    if encoding.codec and source.sound_source:
        report(Progress("Checking the sound", 0, 1))
        notices += check_tracks(source.sound_source, CONTAINERS[encoding.suffix], float(source.seconds))
        report(Progress("Checking the sound", 1, 1))
    return notices


def join_export(plan: Plan, destination: Destination, remarks: list[Notice], report: Report) -> Notice:
    """Join the parts that a `PartWriter` made, and write the record, with `remarks` in it. Return any warning."""
    path, encoding = destination.path, destination.encoding
    source = delivered_timing(plan.film.source.timing_of(plan.frames), encoding.delivery)
    parts, sha256 = lay_out_parts(plan, encoding), source_checksum(plan.film, report)
    near = path / "frames" if path.is_dir() else path  # a folder may be another disk than its parent
    remove_partials(near.parent)
    with scratch_beside(near) as scratch:
        joining = with_progress(parts, "Joining", len(parts), report)
        if encoding.codec:
            join_video(scratch, (part.video(encoding) for part in joining), source, encoding.codec)
            sync(scratch)
        else:
            scratch.mkdir()
            files = (part.path / frame_name(n, encoding.suffix) for part in joining for n in range(len(part.frames)))
            for index, file in enumerate(files):
                sync(shutil.copyfile(file, scratch / frame_name(index, encoding.suffix)))
        notice = publish(scratch, destination)
    write_record(plan, path, encoding, source, sha256, [remark.text for remark in remarks])
    mark_used(part.path for part in parts)
    claim_parts(plan, encoding, [])
    return notice


def _picture_remarks(encoding: Encoding, source: Source) -> list[str]:
    if not (codec := encoding.codec):
        is_timed = bool(source.timecode or encoding.delivery.timecode)
        return ["Pictures carry no sound."] * source.has_sound + ["Pictures carry no timecode."] * is_timed
    reduced = ["The picture will be reduced to 8 bits."] if source.deep and not codec.deep_pixel_format else []
    return reduced + ["HDR will be tone-mapped."] * is_tone_mapped(source, codec)
