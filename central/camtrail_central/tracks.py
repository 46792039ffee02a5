"""A track as central holds it in memory."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from camtrail_models.arrays import Floats
from camtrail_wire.errors import CamtrailError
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
    articulation: Floats | None = None
    upper: Colour | None = None
    lower: Colour | None = None
    bag: float | None = None
    hash: bytes = b""

    @classmethod
    def unpack(
        cls, model: str, vector: bytes, words: bytes, posture: bytes, shots: float, *rest: Any
    ) -> "Look":
        articulation = unpack_vector(posture) if any(posture) else None
        return cls(model, unpack_vector(vector), unpack_words(words), shots, articulation, *rest)

    @classmethod
    def of(cls, seen: Appearance) -> "Look":
        outfit = seen.upper, seen.lower, seen.bag
        return cls.unpack(
            seen.model, seen.vector, seen.words, seen.articulation, seen.shots, *outfit, seen.hash
        )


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

    def between(self, from_s: float, to_s: float) -> Self:
        """Only that part of it, in seconds from its start."""
        seconds = (self.end_ms - self.start_ms) / 1000
        if not from_s < min(to_s, seconds):
            raise CamtrailError(
                f"Track {self.id} lasts {seconds:.1f} s, and that span has none of it."
            )
        ends_ms = self.start_ms + (1000 * np.minimum((from_s, to_s), seconds)).astype(np.int64)
        times_ms = np.unique(np.clip(self.path.times_ms, *ends_ms))
        frames = np.arange(len(times_ms))
        return replace(self, path=Path(times_ms, frames, self.path.at_times(times_ms)))


def track_id(epoch_number: int, track_number: int) -> int:
    """Known before the track is stored, so a provisional track keeps its id."""
    return epoch_number * TRACKS_PER_EPOCH + track_number
