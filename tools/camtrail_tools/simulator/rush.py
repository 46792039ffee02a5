"""A steady stream of people, as the records that live boxes would show and commit of them.

Sizes follow PETS and the terrace: two points a second, thumbnails of 700 bytes, and 25 atoms for
each second of a track. Times are on the boxes' clock, which starts at zero.
"""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from msgspec import Raw

from camtrail_tools.simulator.records import FPS, Description, random_looks
from camtrail_tools.simulator.world import HEIGHT, WIDTH, Visit, World
from camtrail_wire import atoms
from camtrail_wire.messages import encode
from camtrail_wire.path import UNITS_PER_FRAME
from camtrail_wire.records import (
    ARTICULATION_SIZE,
    COLOURS,
    STRIPES,
    WORDS,
    Appearance,
    Atoms,
    Piece,
)
from camtrail_wire.vectors import hash_vector, pack_vector, pack_words, unit

TRACK_S, VISITS_EACH = 20.0, 5
LEAD_IN_S = 400.0  # of walking before the start, so that the site is as busy then as later
STATURE = 0.4  # so far off that a crossing of 20 s is at a walking pace
JITTER = 0.015  # of a box's height
RUNNERS, RUN_S = 0.005, 7.0
GLANCE_MS, GLANCE_NOISE = 2000, 0.35  # a track's first look is from one crop
THUMBNAIL_BYTES, ATOMS_A_SECOND = 700, 25
COLOUR_SHARES = np.array([30, 16, 16, 6, 1, 4, 2, 4, 16, 2, 3]) / 100
"""In the order of `COLOURS`."""


@dataclass(frozen=True, slots=True)
class Passage:
    """One track, ready to be sent a stretch at a time."""

    number: int
    person: int
    camera: int
    times_ms: list[int]
    points: np.ndarray
    steps: list[int]
    """What `Path.pack` would encode."""
    glance: Raw
    look: Raw

    def records(self, footage: str, since_ms: int, until_ms: int, *, ended: bool) -> list[Raw]:
        """Its piece for that time, less the start, and its appearance as of then."""
        first, last = (bisect_right(self.times_ms, each) for each in (since_ms, until_ms))
        own = self.points[first].tolist() if first < last else []
        path = encode(own + self.steps[6 * first + 6 : 6 * last])
        piece = Raw(encode(Piece(self.number, "person", footage, WIDTH, HEIGHT, path, ended)))
        if first == last:
            return [piece]
        return [piece, self.glance if until_ms - self.times_ms[0] < GLANCE_MS else self.look]


def passages(world: World, tracks_per_s: float, seconds: float, day: int) -> list[Passage]:
    """Those that begin within `seconds`, in that order. Each `day` has other people."""
    span_s, random = seconds + LEAD_IN_S, np.random.default_rng([world.seed, 2, day])
    people = round(tracks_per_s * span_s / VISITS_EACH)
    describe, found = random_looks(world.seed), list[Passage]()
    outfits = random.choice(len(COLOURS), (people + 1, 2), p=COLOUR_SHARES).tolist()
    bags, words = random.beta(0.4, 0.8, people + 1), _words(random, people + 1)
    for walked in world.walk(people, VISITS_EACH, span_s, day, 1.1 * TRACK_S):
        if 0 <= walked.start_s - LEAD_IN_S < seconds:
            person, start_s = walked.person, walked.start_s - LEAD_IN_S
            lasts_s = RUN_S if random.random() < RUNNERS else walked.end_s - walked.start_s
            visit = replace(walked, start_s=start_s, end_s=start_s + lasts_s)
            points = _points(replace(visit, stature=STATURE * visit.stature), random)
            shares = 0.7 * words[person] + 0.3 * words[random.integers(people)]
            whole = replace(describe(replace(visit, person=person + day * 10**8)), words=shares)
            noise = GLANCE_NOISE * unit(
                np.abs(whole.vector) * random.normal(size=len(whole.vector))
            )
            glance = replace(whole, vector=unit(whole.vector + noise), shots=1.0)
            looks = (
                _appearance(len(found), each, outfits[person], float(bags[person]), random)
                for each in (glance, whole)
            )
            steps = np.diff(points, axis=0, prepend=0).ravel().tolist()
            known = len(found), person, visit.camera, points[:, 0].tolist(), points, steps
            found.append(Passage(*known, next(looks), next(looks)))
    return found


def _points(visit: Visit, random: np.random.Generator) -> np.ndarray:
    """Each camera has its frames at other moments."""
    frames, boxes = visit.seen(FPS)
    boxes += JITTER * (boxes[:, 3:] - boxes[:, 1:2]) * random.normal(size=boxes.shape)
    times_ms = (frames - 1) * 1000 // FPS + visit.camera * 137 % (1000 // FPS)
    corners = np.rint(boxes.clip(0, 1) * UNITS_PER_FRAME)
    return np.column_stack([times_ms, frames, corners]).astype(np.int64)


def _words(random: np.random.Generator, count: int) -> np.ndarray:
    shares = random.dirichlet(np.full(WORDS, 0.1), (count, STRIPES)).astype(np.float32)
    return np.asarray(shares * (shares > 0.01))


def _appearance(
    number: int, look: Description, outfit: list[int], bag: float, random: np.random.Generator
) -> Raw:
    packed = pack_vector(look.vector), hash_vector(look.vector), pack_words(look.words)
    posture, thumbnail = random.bytes(ARTICULATION_SIZE), random.bytes(THUMBNAIL_BYTES)
    worn = COLOURS[outfit[0]], COLOURS[outfit[1]], bag
    seen = Appearance(number, look.model, *packed, posture, look.shots, *worn, thumbnail)
    return Raw(encode(seen))


def stirrings(start_ms: int, people: int) -> Raw:
    """The atoms of a commit of ten seconds. They are as many as real ones, and show nothing."""
    return Raw(encode(Atoms(start_ms, _postings(people))))


@cache
def _postings(people: int) -> bytes:
    random, count = np.random.default_rng(people), 7 * ATOMS_A_SECOND * people
    steps = np.sort(random.integers(20, size=count))
    tiles = (200 + steps + atoms.TILES_ACROSS * random.integers(6, size=count)).astype(np.uint16)
    features = random.integers(3, size=(count, atoms.FEATURES.itemsize), dtype=np.uint8)
    return atoms.Postings(steps, tiles, features.view(atoms.FEATURES).ravel()).pack()[1]
