"""What can be written, and what each container holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from engines.imaging.pixels import Size

Quality = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Codec:
    name: str
    encoder: str
    pixel_format: str
    deep_pixel_format: str | None  # for a source of more than 8 bits; None if it is always written with 8
    options: Mapping[str, str]
    bytes_a_pixel: float  # roughly, from an 8-bit source
    nanoseconds: float  # that a pixel takes to encode, roughly, on two cores
    size_multiple: int = 1
    reordering: int = 0  # frames by which decoding may run ahead of showing
    apple_tag: str | None = None  # what QuickTime must find in an MP4 or MOV before it plays it
    lower_qualities: Mapping[Quality, Mapping[str, str]] = field(default_factory=dict)  # its own options give "high"

    @property
    def takes_bitrate(self) -> bool:
        return "crf" in self.lower_qualities.get("low", {})

    def tuned(self, quality: Quality, megabits: float | None) -> "Codec":
        """Return the codec at a bitrate if it takes one, or else at a quality."""
        if not (megabits and self.takes_bitrate):
            return replace(self, options={**self.options, **self.lower_qualities.get(quality, {})})
        rates = {"b": 1e6 * megabits, "maxrate": 1.5e6 * megabits, "bufsize": 2e6 * megabits}
        others = {name: value for name, value in self.options.items() if name != "crf"}
        return replace(self, options=others | {name: str(round(bits)) for name, bits in rates.items()})

    def padded(self, size: Size) -> Size:
        return Size(*(side + -side % self.size_multiple for side in size))


@dataclass(frozen=True)
class Container:
    muxer: str
    codecs: tuple[str, ...]  # the first is the default
    copied: frozenset[str]  # the codecs of sound and subtitles that it holds and players play
    sound_encoder: str  # for the other sound
    text_encoder: str  # for the other subtitles, unless they are pictures
    options: Mapping[str, str]
    holds_gaps: bool = False  # in sound; in the others, players place each sample by counting those before it


_CRFS: dict[Quality, dict[str, str]] = {"low": {"crf": "26"}, "medium": {"crf": "20"}}
_PROFILES: dict[Quality, dict[str, str]] = {"low": {"profile": "1"}, "medium": {"profile": "2"}}  # LT and 422
# These parameters cut its memory to a third, and change the size and quality little.
_X264 = {"crf": "16", "preset": "faster", "x264-params": "rc-lookahead=6:sync-lookahead=0:ref=1:sliced-threads=1"}
_X265 = {"crf": "16", "x265-params": "log-level=error"}
_PRORES = {"profile": "3", "vendor": "apl0"}  # HQ
_CODECS = (
    Codec("h264", "libx264", "yuv420p", None, _X264, 0.04, 25, 2, 2, lower_qualities=_CRFS),
    Codec("h265", "libx265", "yuv420p", "yuv420p10le", _X265, 0.03, 100, 2, 2, "hvc1", _CRFS),
    Codec("prores", "prores_aw", "yuv422p10le", "yuv422p10le", _PRORES, 0.45, 15, 2, lower_qualities=_PROFILES),
    Codec("ffv1", "ffv1", "bgr0", "gbrp16le", {"level": "3", "g": "1"}, 1.0, 40),
)
CODECS = {codec.name: codec for codec in _CODECS}
SEQUENCES = {"png": ".png", "tiff": ".tif", "dpx": ".dpx"}

_IN_MP4 = frozenset({"aac", "mp3", "ac3", "eac3", "mov_text"})
_PCM = {f"pcm_{kind}" for kind in ("u8", "s16le", "s16be", "s24le", "s24be", "s32le", "s32be", "f32le", "f64le")}
_SOUND_IN_MKV = {"aac", "ac3", "alac", "dts", "eac3", "flac", "mp2", "mp3", "opus", "truehd", "vorbis", *_PCM}
_SUBTITLES_IN_MKV = {"ass", "dvb_subtitle", "dvd_subtitle", "hdmv_pgs_subtitle", "subrip", "webvtt"}
_IN_MOV = frozenset({"aac", "ac3", "alac", "mov_text", *_PCM})
_IN_MKV = frozenset(_SOUND_IN_MKV | _SUBTITLES_IN_MKV)

CONTAINERS = {
    ".mp4": Container("mp4", ("h264", "h265"), _IN_MP4, "aac", "mov_text", {"movflags": "+faststart"}),
    ".mov": Container("mov", ("prores", "h264", "h265"), _IN_MOV, "pcm_s24le", "mov_text", {}),
    ".mkv": Container("matroska", ("ffv1", "h264", "h265", "prores"), _IN_MKV, "flac", "subrip", {}, holds_gaps=True),
}
