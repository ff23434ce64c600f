"""Give each shot of a film a first color keyframe."""

from sparkui.common.progress import Report, with_progress
from sparkui.film.film import Film, overlap
from sparkui.film.steps import finish
from sparkui.keyframes.steps import upscale_steps
from sparkui.models.upscalers import colorizing, upscale_spec
from sparkui.paint.framing import new_version
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Take


def with_colorized(film: Film, take: Take, report: Report) -> Take:
    """Colorize the middle keyframe of each shot that has none of the user's. One is enough, and two would disagree."""
    spec, keyframes = colorizing(upscale_spec(take.settings)), film.by_frame(take.keyframes)
    steps, shots = upscale_steps(film, spec), [shot for shot in film.shots(take) if overlap(shot, film.kept)]
    colorized = {}
    for shot in with_progress(shots, "Colorizing", len(shots), report):
        present = [frame for frame in shot if frame in keyframes]
        if not any(keyframes[frame].is_user_made for frame in present):
            frame = (present or shot)[len(present or shot) // 2]
            version = new_version(film, frame, finish(steps(frame)), spec)
            colorized[film.anchor(frame, take.keyframes)] = Keyframe().with_version(version)
    return take.replace(keyframes=take.keyframes | colorized)
