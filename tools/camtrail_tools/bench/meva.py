"""MEVA's labelled tracks and activities."""

import gzip
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations, count
from pathlib import Path as FilePath

import numpy as np

from camtrail_central.tracks import Track
from camtrail_models.arrays import Floats
from camtrail_models.boxes import areas
from camtrail_wire.kinds import Kind
from camtrail_wire.path import Path

FPS, WIDTH, HEIGHT = 30, 1920, 1080
ONE_OBJECT_OVERLAP = 0.5
KINDS: dict[str, Kind] = {"person": "person", "vehicle": "vehicle", "bicycle": "bike"}

_BOX = re.compile(r"id1: (\d+), id0: \d+, ts0: (\d+),[^g]*g0: (-?\d+) (-?\d+) (-?\d+) (-?\d+)")
_TYPE = re.compile(r"id1: (\d+), cset3: \{ ?(\w+)")
_ACT = re.compile(r"act2: \{ ?(\w+).*?tsr0: \[(\d+), (\d+)\].*?actors(.*)")


@dataclass(frozen=True, slots=True)
class Activity:
    name: str
    camera: str
    start_ms: int
    end_ms: int
    tracks: frozenset[int]


def read_meva(folder: FilePath) -> tuple[list[Track], list[Activity]]:
    """MEVA boxes an actor anew for each activity. Such copies are joined, as a tracker sees one."""
    tracks, activities, numbers = [], [], count(1)
    for file in sorted(folder.glob("*.activities.yml.gz")):
        day, clock, _, _, camera = file.name.split(".")[:5]
        zero_ms = round(
            1000
            * datetime.strptime(day + clock, "%Y-%m-%d%H-%M-%S").replace(tzinfo=UTC).timestamp()
        )
        acts, boxes, types = (
            gzip.decompress(
                file.with_name(file.name.replace("activities", part)).read_bytes()
            ).decode()
            for part in ("activities", "geom", "types")
        )
        rows = defaultdict(list)
        for actor, *row in _BOX.findall(boxes):
            rows[actor].append(row)
        tables = {actor: np.array(own, float) for actor, own in rows.items()}
        kinds = {actor: KINDS.get(name, "bag") for actor, name in _TYPE.findall(types)}
        track_of: dict[str, int] = {}
        for actors in _objects(tables, kinds):
            path = _path(np.vstack([tables[actor] for actor in actors]), zero_ms)
            tracks.append(
                Track(next(numbers), camera, kinds[actors[0]], file.name, WIDTH, HEIGHT, path, None)
            )
            track_of |= dict.fromkeys(actors, tracks[-1].id)
        for name, first, last, actors in _ACT.findall(acts):
            span_ms = (zero_ms + int(frame) * 1000 // FPS for frame in (first, last))
            own = frozenset(track_of[a] for a in re.findall(r"id1: (\d+)", actors) if a in track_of)
            activities.append(Activity(name, camera, next(span_ms), next(span_ms), own))
    return tracks, activities


def _objects(tables: dict[str, Floats], kinds: dict[str, Kind]) -> list[list[str]]:
    groups = {actor: [actor] for actor in tables}
    for a, b in combinations(tables, 2):
        ours, theirs = tables[a], tables[b]
        if (
            kinds[a] != kinds[b]
            or groups[a] is groups[b]
            or max(ours[0, 0], theirs[0, 0]) > min(ours[-1, 0], theirs[-1, 0])
        ):
            continue
        _, i, j = np.intersect1d(ours[:, 0], theirs[:, 0], return_indices=True)
        ours, theirs = ours[i, 1:], theirs[j, 1:]
        shared = np.maximum(
            np.minimum(ours[:, 2:], theirs[:, 2:]) - np.maximum(ours[:, :2], theirs[:, :2]), 0
        ).prod(1)
        if (
            len(i)
            and np.mean(shared / (areas(ours) + areas(theirs) - shared + 1)) > ONE_OBJECT_OVERLAP
        ):
            joined = groups[a] + groups[b]
            groups |= dict.fromkeys(joined, joined)
    return list({id(group): group for group in groups.values()}.values())


def _path(table: Floats, zero_ms: int) -> Path:
    frames, places = np.unique(table[:, 0].astype(np.int64), return_inverse=True)
    boxes = np.column_stack([np.bincount(places, side) for side in table[:, 1:].T])
    fractions = np.clip(boxes / np.bincount(places)[:, None] / (WIDTH, HEIGHT, WIDTH, HEIGHT), 0, 1)
    return Path(zero_ms + frames * 1000 // FPS, frames + 1, fractions).simplified(0.03)
