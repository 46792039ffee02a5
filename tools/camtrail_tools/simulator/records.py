"""A simulated site as records, with no pixels: for load, and for sites too large to draw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from camtrail_models.arrays import Floats
from camtrail_tools.simulator.world import HEIGHT, WIDTH, Visit
from camtrail_wire.path import Path
from camtrail_wire.records import (
    ARTICULATION_SIZE,
    STRIPES,
    WORDS,
    Appearance,
    Piece,
    Record,
    Watched,
)
from camtrail_wire.vectors import hash_vector, pack_vector, pack_words, unit

FPS = 2
VECTOR_SIZE = 256


@dataclass(frozen=True, slots=True)
class Description:
    model: str
    vector: Floats
    words: Floats
    shots: float


Describe = Callable[[Visit], Description]


def random_looks(seed: int, noise: float = 0.7) -> Describe:
    """A direction for each person, a tint for each camera, and `noise` for each visit."""

    @lru_cache(4096)
    def direction(*key: int) -> Floats:
        # Real embeddings fill few of their dimensions, which is what makes strangers alike.
        values = np.random.default_rng([seed, *key]).normal(size=VECTOR_SIZE)
        return unit(values * np.exp(-np.arange(VECTOR_SIZE) / 40))

    def describe(visit: Visit) -> Description:
        own = direction(4, visit.person) + noise * direction(
            5, visit.person, round(1000 * visit.start_s)
        )
        vector = unit(own + 0.7 * direction(6) + 0.5 * direction(7, visit.camera))
        return Description("generated", vector, np.zeros((STRIPES, WORDS)), 4.0)

    return describe


def visit_records(
    number: int, visit: Visit, describe: Describe, footage: str, zero_ms: int
) -> list[Record]:
    """The finished track `number`. The simulation's time began at `zero_ms`."""
    frames, boxes = visit.seen(FPS)
    numbers = frames.astype(np.int64)
    path = Path(zero_ms + (numbers - 1) * 1000 // FPS, numbers, boxes.astype(np.float64))
    look = describe(visit)
    packed = pack_vector(look.vector), hash_vector(look.vector), pack_words(look.words)
    no_pixels = bytes(ARTICULATION_SIZE)
    return [
        Piece(number, "person", footage, WIDTH, HEIGHT, path.pack(), True),
        Appearance(number, look.model, *packed, no_pixels, look.shots, None, None, None, b""),
    ]


def camera_records(
    visits: list[Visit], camera: int, describe: Describe, footage: str, zero_ms: int
) -> Iterator[Record]:
    """All that one camera sees. A track's number is its visit's place in `visits`."""
    for number, visit in enumerate(visits):
        if visit.camera == camera:
            yield from visit_records(number, visit, describe, footage, zero_ms)
    seconds = max(visit.end_s for visit in visits)
    yield Watched(footage, zero_ms, zero_ms + round(1000 * seconds), int(FPS * seconds) + 1)
