"""When something appeared at a spot or vanished from it, and who was near."""

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.changes import Changed, changes_in, days_reporting
from camtrail_central.motion.cells import cell_numbers, unpack_cells
from camtrail_central.motion.walks import DEPTH, STEP_S, Walk
from camtrail_central.search.forms import Spot
from camtrail_central.search.scope import Budget, Scope
from camtrail_central.tracks import Track
from camtrail_models.boxes import areas, intersections, overlaps
from camtrail_wire.errors import CamtrailError

LEAST_SHARE = 0.25  # of the smaller of the spot and the change
UNDOING_OVERLAP = 0.4
BEFORE_MS, AFTER_MS = 15_000, 3000
NEAR_BODIES = 1.5
MOST_NEAR = 8


def changes(
    archive: Archive, spot: Spot, scope: Scope, budget: Budget
) -> list[tuple[Changed, float]]:
    """Each with how well it fits the spot, the best first."""
    box = np.sort(spot.corners, axis=0).ravel()
    if not areas(box):
        raise CamtrailError("The spot's corners must differ both across and down.")
    lasting_ms = round(1000 * min(spot.lasting_s, 10**9))
    span_ms = scope.since_ms - lasting_ms, scope.until_ms + lasting_ms
    every: list[Changed] = []
    for day in reversed(days_reporting(archive, span_ms)):
        if not budget.spent():
            with archive.shard(day) as shard:
                every += changes_in(shard, spot.camera, span_ms, box)
    every.sort(key=lambda each: (each.time_ms, *each.box, each.appeared))
    times_ms = np.array([each.time_ms for each in every], np.int64)
    boxes = np.array([each.box for each in every]).reshape(-1, 4)
    appeared = np.array([each.appeared for each in every], bool)
    share = intersections(boxes, box[None])[:, 0] / np.maximum(
        np.minimum(areas(boxes), areas(box)), 1e-12
    )
    kept = (share >= LEAST_SHARE) & scope.meets(times_ms, times_ms)
    if scope.cells is not None:
        kept &= unpack_cells(scope.cells)[cell_numbers((boxes[:, :2] + boxes[:, 2:]) / 2)]
    undone = np.zeros(len(every), bool)
    for row in range(len(every)):
        soon = np.arange(row + 1, times_ms.searchsorted(times_ms[row] + lasting_ms))
        soon = soon[
            (overlaps(boxes[soon], boxes[row, None])[:, 0] > UNDOING_OVERLAP)
            & (appeared[soon] != appeared[row])
        ]
        if len(soon) and not undone[row]:
            undone[[row, soon[0]]] = True
    scores = np.sqrt(overlaps(boxes, box[None])[:, 0])
    found = [(every[row], float(scores[row])) for row in np.flatnonzero(kept & ~undone)]
    return sorted(found, key=lambda each: (-each[1], -each[0].time_ms))


def people_near(archive: Archive, change: Changed) -> list[tuple[Track, float]]:
    """Each with how close they came, in body heights. Those who stayed close longest come first.

    A rule names the one who handled a thing, or nobody. A search offers all who could have.
    """
    since_ms, until_ms = change.time_ms - BEFORE_MS, change.time_ms + AFTER_MS
    query = "camera = ? AND end_ms >= ? AND start_ms <= ? AND kind = 'person'"
    near = []
    for track in archive.tracks(
        [s.track for s in archive.sightings(query, (change.camera, since_ms, until_ms))]
    ):
        walk, aspect = Walk.of(track), track.width / track.height
        then, box = (
            (walk.times_ms >= since_ms) & (walk.times_ms <= until_ms),
            change.box * (aspect, 1, aspect, 1),
        )
        gap = np.maximum(np.maximum(box[:2] - walk.boxes[:, 2:], walk.boxes[:, :2] - box[2:]), 0)
        distance = (np.hypot(gap[:, 0], DEPTH * gap[:, 1]) / walk.body)[then]
        if distance.min(initial=np.inf) < NEAR_BODIES:
            near.append((-np.exp(-3 * distance).sum() * STEP_S, track, float(distance.min())))
    return [
        (track, closest) for _, track, closest in sorted(near, key=lambda each: each[0])[:MOST_NEAR]
    ]
