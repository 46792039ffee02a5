"""A track as central holds it in memory."""

from dataclasses import dataclass

from camtrail_models.arrays import Floats
from camtrail_wire.kinds import Kind
from camtrail_wire.path import Path
from camtrail_wire.records import TRACKS_PER_EPOCH, Appearance, Colour
from camtrail_wire.vectors import unpack_vector, unpack_words


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    model: str
    vector: Floats
    words: Floats
    shots: float
    upper: Colour | None = None
    lower: Colour | None = None

    @classmethod
    def unpack(
        cls,
        model: str,
        vector: bytes,
        words: bytes,
        shots: float,
        upper: Colour | None,
        lower: Colour | None,
    ) -> "Look":
        return cls(model, unpack_vector(vector), unpack_words(words), shots, upper, lower)

    @classmethod
    def of(cls, seen: Appearance) -> "Look":
        return cls.unpack(seen.model, seen.vector, seen.words, seen.shots, seen.upper, seen.lower)


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """One object in one camera, with times in UTC."""

    id: int
    camera: str
    kind: Kind
    footage: str
    width: int
    height: int
    path: Path
    look: Look | None
    ended: bool = True
    continues: int | None = None

    @property
    def start_ms(self) -> int:
        return int(self.path.times_ms[0])

    @property
    def end_ms(self) -> int:
        return int(self.path.times_ms[-1])

    @property
    def order(self) -> tuple[int, str, int]:
        return self.start_ms, self.camera, self.id


def track_id(epoch_number: int, track_number: int) -> int:
    """Known before the track is stored, so a provisional track keeps its id."""
    return epoch_number * TRACKS_PER_EPOCH + track_number
