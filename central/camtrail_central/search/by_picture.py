"""Search by picture: a scan of the hashes in each shard, then exact cosines for the nearest."""

import heapq
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among, open_shard, shard_files
from camtrail_central.views import HitView
from camtrail_models.arrays import Floats, Picture
from camtrail_models.boxes import areas, crop
from camtrail_models.detector import Detector
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import KINDS
from camtrail_wire.records import HASH_BYTES, Colour
from camtrail_wire.vectors import hash_vector, unpack_vector

SHORTLIST = 20  # times the limit: hashes only roughly keep the order
MOST_HITS = 10_000
TALL = 1.7  # height over width, from which a picture is taken to be a crop already
PHOTO_SIDES = (320, 640)


@dataclass(frozen=True, slots=True)
class Query:
    model: str
    vector: Floats
    camera: str | None
    limit: int


@dataclass(frozen=True, slots=True)
class Answer:
    hits: list[HitView]
    unsearched: int
    """People's tracks that another embedder described. Its vectors cannot be compared."""


_Found = tuple[float, int, Colour | None, Colour | None]


def subject(picture: Picture, detector: Detector) -> Picture:
    """The most prominent person in `picture`, or all of it if it is a crop or shows nobody."""
    height, width = picture.shape[:2]
    if height >= TALL * width:
        return picture
    best, prominence = picture, 0.0
    for side in PHOTO_SIDES:
        found = detector.detect(picture, min(2.0, side / max(height, width)))
        sure = found.scores >= detector.manifest.sure_score
        people = found[sure & (found.kinds == KINDS.index("person"))]
        for box, value in zip(
            people.boxes, people.scores * np.sqrt(areas(people.boxes)), strict=True
        ):
            if value > prominence:
                best, prominence = crop(picture, box), value
    return best


def search(archive: Archive, query: Query, executor: Executor) -> Answer:
    """People's tracks, most alike first."""
    archive.require_camera(query.camera)
    parts = list(executor.map(partial(_search_shard, query), shard_files(archive.folder)))
    # A track that is being carried over midnight is in two shards for a moment.
    found = {hit[1]: hit for hits, _ in parts for hit in hits}
    known = {s.track: s for s in archive.sightings(f"track {AMONG}", among(found))}
    best = heapq.nlargest(query.limit, (found[track] for track in known), key=lambda hit: hit[0])
    unsearched = sum(others for _, others in parts)
    if unsearched and not found:
        raise CamtrailError(
            "The tracks here were described by another embedder than the one now set, and the two "
            "cannot be compared. Set `embedder` under [models] to the one that indexed them."
        )
    hits = [
        HitView.of(known[track], score=round(score, 4), upper_colour=upper, lower_colour=lower)
        for score, track, upper, lower in best
    ]
    return Answer(hits, unsearched)


def _search_shard(query: Query, file: Path) -> tuple[list[_Found], int]:
    people = "looks JOIN tracks ON id = track WHERE kind = 'person' AND (?1 IS NULL OR camera = ?1)"
    with closing(open_shard(file)) as shard:
        shard.row_factory = None
        rows = shard.execute(
            f"SELECT track, hash, model = ?2 FROM {people}", (query.camera, query.model)
        )
        table = np.fromiter(
            rows, [("track", "i8"), ("hash", f"V{HASH_BYTES}"), ("comparable", "?")]
        )
        own = table[table["comparable"]]
        hashes = np.frombuffer(own["hash"].tobytes(), np.uint64).reshape(-1, HASH_BYTES // 8)
        distances = np.bitwise_count(hashes ^ np.frombuffer(hash_vector(query.vector), np.uint64))
        nearest = np.argsort(distances.sum(axis=1), kind="stable")[
            : max(500, SHORTLIST * query.limit)
        ]
        shortlist = shard.execute(
            f"SELECT vector, track, upper, lower FROM looks WHERE track {AMONG}",
            among(own["track"][nearest].tolist()),
        )
        found = [
            (float(unpack_vector(vector) @ query.vector), track, upper, lower)
            for vector, track, upper, lower in shortlist
        ]
    return heapq.nlargest(query.limit, found), len(table) - len(own)
