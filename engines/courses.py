"""Every network that can be trained, by name. Unlike the registry, this imports torch."""

from engines.cogvideox.course import DOVE_COURSE, SPARKVSR_COURSE
from engines.dcvsr.course import DCVSR_COURSE
from engines.lite.course import LITE_COURSE
from engines.lite.fusion_course import FUSION_COURSE
from engines.stablevsr.course import STABLEVSR_COURSE
from engines.upscalers.bundled_course import BUNDLED_COURSE

_COURSES = (LITE_COURSE, FUSION_COURSE, BUNDLED_COURSE, SPARKVSR_COURSE, DOVE_COURSE, DCVSR_COURSE, STABLEVSR_COURSE)
COURSES = {course.name: course for course in _COURSES}
