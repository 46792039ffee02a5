"""Hand-made records, and archives that hold them."""

import itertools
from contextlib import closing

import numpy as np
from msgspec import Raw

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.writer import ArchiveWriter
from camtrail_central.people import upkeep
from camtrail_central.tracks import track_id
from camtrail_wire.messages import Batch, Epoch, encode
from camtrail_wire.path import Path
from camtrail_wire.records import ARTICULATION_SIZE, STRIPES, WORDS, Appearance, Piece, Watched
from camtrail_wire.vectors import hash_vector, pack_vector, unit

NOON_MS = 1_772_366_400_000


def vector(person, noise=0.35, take=0):
    own = unit(np.random.default_rng(person).normal(size=64))
    error = unit(np.random.default_rng([person, take, 1]).normal(size=64))
    return unit(own + noise * error + 0.7 * np.ones(64) / 8)


def path(start_s, end_s, left=0.0, right=0.9, zero_ms=NOON_MS):
    times_ms = np.rint(1000 * np.array([start_s, end_s])).astype(int)
    boxes = np.array([[x, 0.4, x + 0.1, 0.8] for x in (left, right)])
    return Path(zero_ms + times_ms, times_ms // 100 + 1, boxes)


def piece(track, start_s, end_s, ended=True, kind="person", **where):
    return Piece(track, kind, "film", 1000, 500, path(start_s, end_s, **where).pack(), ended)


def appearance(track, look, model="test", shots=5):
    words = bytes(STRIPES * WORDS)
    return Appearance(
        *(track, model, pack_vector(look), hash_vector(look), words),
        *(bytes(ARTICULATION_SIZE), shots, "red", None, None, b"webp"),
    )


def batch(records, first=1, camera="hall", epoch="one", oldest=1, offset_ms=0):
    return Batch(Epoch(camera, epoch), first, oldest, offset_ms, [Raw(encode(r)) for r in records])


class Scene:
    """An archive that is told who was where, and matches when it is asked about anybody."""

    def __init__(self, folder, zero_ms=NOON_MS):
        self.folder, self._zero_ms = folder, zero_ms
        self._writer = ArchiveWriter(folder)
        self.archive = Archive(folder)
        self._numbers = itertools.count(1)

    def close(self):
        self._writer.close()
        self.archive.close()

    def see(self, person, camera, start_s, seconds=6, noise=0.35, ended=True, shots=5, **where):
        number, epoch = next(self._numbers), Epoch(camera, "one")
        records = [
            piece(number, start_s, start_s + seconds, ended, zero_ms=self._zero_ms, **where),
            appearance(number, vector(person, noise, number), shots=shots),
            Watched("film", self._zero_ms, self._zero_ms + 86_400_000, 864_000),
        ]
        self._writer.write(batch(records, self._writer.cursor(epoch) + 1, camera))
        return track_id(self._writer.number(epoch), number)

    def who(self, *tracks):
        upkeep.settle(self.archive)
        return [self.archive.sightings("track = ?", (track,))[0].person for track in tracks]

    def together(self, *tracks):
        return len(set(self.who(*tracks))) == 1


def stored_tracks(folder):
    with closing(Archive(folder)) as archive:
        upkeep.settle(archive)
        return archive.tracks([sighting.track for sighting in archive.sightings("1")])
