"""What an export is written as."""

from dataclasses import dataclass, field

from sparkui.media.card_encoders import on_card
from sparkui.media.formats import CODECS, SEQUENCES, Codec
from sparkui.project.delivery import Delivery


@dataclass(frozen=True)
class Encoding:
    suffix: str  # of the video, or of each picture
    codec: Codec | None  # None for pictures
    delivery: Delivery = field(default_factory=Delivery)

    @staticmethod
    def of(format: str, delivery: Delivery) -> "Encoding":
        """Return the encoding for a suffix and a codec, as in `.mp4 h265`. `.zip` means a sequence of pictures."""
        suffix, codec = format.split()
        if suffix == ".zip":
            return Encoding(SEQUENCES[codec], None, delivery)
        tuned = CODECS[codec].tuned(delivery.quality, delivery.bitrate)
        return Encoding(suffix, on_card(tuned) if delivery.gpu_encoder and tuned.takes_bitrate else tuned, delivery)

    @property
    def format(self) -> str:
        sequence = (f".zip {name}" for name, suffix in SEQUENCES.items() if suffix == self.suffix)
        return f"{self.suffix} {self.codec.name}" if self.codec else next(sequence)
