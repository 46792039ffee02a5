"""Which detection continues which track."""

import numpy as np

from camtrail_edge.tracking.likeness import Likeness
from camtrail_edge.tracking.motion import BoxFilter, surprises
from camtrail_edge.tracking.sightings import TOUCHING_SHARE, Sightings
from camtrail_edge.tracking.track import Track
from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_models.assignment import assign
from camtrail_models.boxes import overlaps
from camtrail_wire.kinds import KINDS

# Costs are negative log likelihoods.
NO_MATCH_COST = 10.0
WEAK_NO_MATCH_COST = 7.0
FIRST_NO_MATCH_COST = 13.0  # a new track's speed is not known yet
DASH_NO_MATCH_COST = 12.0
OVERLAP_COST = 3.0
CLOSE_CALL = 3.5
WEAK_REACH_MS = 1000
REACH, WALKING_PACE, DRIVING_PACE = 0.4, 0.9, 4.0  # in the box's own size, and that a second


def associate(tracks: list[Track], seen: Sightings, likeness: Likeness) -> dict[int, Track]:
    """The track that each detection continues, by the detection's index.

    As in ByteTrack, sure detections choose first, and weak ones may only prolong a track that was
    seen a moment ago. Confirmed tracks go before those that may yet prove to be clutter. Last, a
    fast track may reach further for something that moves in the open: whoever breaks into a run
    gets ahead of the filter, and is blurred, so that the detector is less sure.
    """
    if not tracks or not len(seen):
        return {}
    costs = motion_costs([track.filter for track in tracks], seen.boxes)
    costs[np.array([track.kind for track in tracks])[:, None] != seen.kinds] = np.inf
    missed = np.array([[track.missed] for track in tracks])
    if missed.any():
        last = np.array([track.points[-1].box for track in tracks])
        gaps_s = np.array([[seen.time_ms - track.seen_ms] for track in tracks]) / 1000
        costs[missed & ~within_reach(tracks, last, seen.boxes, gaps_s)] = np.inf
    confirmed = np.array([track.confirmed for track in tracks])
    recent = np.array([t.resting or seen.time_ms - t.seen_ms <= WEAK_REACH_MS for t in tracks])
    fast = np.array([track.dashing for track in tracks])
    for index in _in_doubt(tracks, np.where(confirmed[:, None] & seen.sure, costs, np.inf)):
        shot = seen.shot(index)
        weight = max(0.3, 1 - seen.crowded[index])
        for row, track in enumerate(tracks):
            if track.album.look is not None and costs[row, index] < NO_MATCH_COST + 2:
                costs[row, index] -= weight * likeness.evidence(track.album.look @ shot.vector)

    matches: dict[int, Track] = {}
    for rows, columns, limit in (
        (confirmed, seen.sure, NO_MATCH_COST),
        (confirmed & recent, ~seen.sure, WEAK_NO_MATCH_COST),
        (~confirmed, np.ones(len(seen), bool), FIRST_NO_MATCH_COST),
        (
            confirmed & recent & fast,
            seen.moving & (seen.crowded < TOUCHING_SHARE),
            DASH_NO_MATCH_COST,
        ),
    ):
        for row, column in assign(np.where(rows[:, None] & columns, limit - costs, 0)):
            matches[column] = tracks[row]
            costs[row, :] = costs[:, column] = np.inf
    return matches


def motion_costs(filters: list[BoxFilter], boxes: Floats) -> Floats:
    predicted = np.array([each.box for each in filters])
    return surprises(filters, boxes) + OVERLAP_COST * (1 - overlaps(predicted, boxes))


def within_reach(tracks: list[Track], last: Floats, boxes: Floats, gaps_s: Floats) -> Mask:
    """Out of sight, people are taken to walk. A leap to somebody else would pass for a run."""
    paces = np.array(
        [[WALKING_PACE if KINDS[t.kind] == "person" else DRIVING_PACE] for t in tracks]
    )
    shifts = np.abs((boxes - last[:, None]).reshape(len(last), -1, 2, 2).mean(axis=2)).max(axis=2)
    sizes = (last[:, 2:] - last[:, :2]).max(axis=1, keepdims=True)
    return np.asarray(shifts < sizes * (REACH + paces * gaps_s))


def _in_doubt(tracks: list[Track], costs: np.ndarray) -> Integers:
    """The detections whose look is worth its cost: motion alone leaves a choice, or a gap."""
    possible = costs < NO_MATCH_COST
    for_detection = possible & (costs < costs.min(axis=0) + CLOSE_CALL)
    for_track = possible & (costs < costs.min(axis=1, keepdims=True) + CLOSE_CALL)
    torn = (for_track.sum(axis=1) > 1) | [track.missed for track in tracks]
    wanted = (for_track & for_detection)[torn].any(axis=0)
    return np.flatnonzero((for_detection.sum(axis=0) > 1) | wanted)
