"""The pairs of tracks, one after the other, that are worth weighing."""

from collections.abc import Iterator

import numpy as np

from camtrail_central.identity.layout import HORIZON_S
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.pairing import Timeline, distinct
from camtrail_central.identity.timing import SLACK_S, Timing
from camtrail_central.identity.visits import Visits
from camtrail_models.arrays import Integers, Mask

BLOCK = 128
HOPELESS = -14.0
MANY_CAMERAS, MANY_TRACKS = 250, 5000  # the latter within the horizon
ALIKE_PARTS, ALIKE_AMONG = 12, 8000  # the latter on either side in time


def is_vast(visits: Visits) -> bool:
    """Whether there are too many pairs to weigh them all."""
    behind = np.arange(len(visits)) - visits.start_s.searchsorted(visits.start_s - HORIZON_S)
    return len(visits.cameras) > MANY_CAMERAS or behind.max(initial=0) > MANY_TRACKS


def successions(
    visits: Visits, looks: Looks, timing: Timing, free: Mask, each: int
) -> tuple[Integers, Integers]:
    """For every track, the `each` likeliest to have come before it. One of a pair must be free."""
    if is_vast(visits):
        return _shortlisted(visits, looks, timing, np.flatnonzero(free), each)
    found = [np.zeros((2, 0), int)]
    for later_rows, may_precede in ((np.flatnonzero(free), True), (np.flatnonzero(~free), free)):
        for at in range(0, len(later_rows), BLOCK):
            later = later_rows[at : at + BLOCK]
            in_reach = (visits.end_s >= visits.start_s[later[0]] - HORIZON_S) & (
                visits.end_s <= visits.start_s[later[-1]] + SLACK_S
            )
            earlier = np.flatnonzero(in_reach & may_precede)[:, None]
            if not len(earlier):
                continue
            evidence = looks.evidence(earlier, later) + timing.evidence(earlier, later)
            evidence[~timing.possible(earlier, later)] = -np.inf
            rows = np.argpartition(-evidence, min(each, len(earlier)) - 1, axis=0)[:each]
            kept = np.take_along_axis(evidence, rows, axis=0) > HOPELESS
            found.append(
                np.stack([earlier[rows, 0][kept], np.broadcast_to(later, rows.shape)[kept]])
            )
    first, second = np.hstack(found)
    return first, second


def _shortlisted(
    visits: Visits, looks: Looks, timing: Timing, rows: Integers, each: int
) -> tuple[Integers, Integers]:
    """Only pairs that share a link or a camera, or that look most alike, have any chance."""
    near = *_neighbours(visits, looks, rows, each), *timing.linked(rows, 2 * each)
    a, b = np.hstack([*near, look_alikes(visits, looks, rows)])
    possible = timing.possible(a, b)
    later, earlier = np.divmod(distinct(b[possible] * len(visits) + a[possible]), len(visits))
    evidence = np.zeros(len(later))
    for at in range(0, len(later), BLOCK**2):
        pairs = earlier[at : at + BLOCK**2], later[at : at + BLOCK**2]
        evidence[at : at + BLOCK**2] = looks.evidence(*pairs) + timing.evidence(*pairs)
    order = np.flatnonzero(evidence > HOPELESS)
    order = order[np.lexsort((-evidence[order], later[order]))]
    best = order[np.arange(len(order)) - later[order].searchsorted(later[order]) < each]
    return earlier[best], later[best]


def _neighbours(
    visits: Visits, looks: Looks, rows: Integers, each: int
) -> Iterator[tuple[Integers, Integers]]:
    """The nearest in time in the same camera and, for a track with no look, in any camera."""
    start_s, end_s = visits.start_s, visits.end_s
    for keys, own in (visits.camera, rows), (0 * visits.camera, rows[looks.model[rows] < 0]):
        if len(own):
            span_s = start_s[own] - HORIZON_S, start_s[own] + SLACK_S
            which, earlier = Timeline(keys, end_s).latest(keys[own], *span_s, each // 2)
            yield earlier, own[which]
            span_s = end_s[own] - SLACK_S, end_s[own] + HORIZON_S
            which, later = Timeline(keys, start_s).earliest(keys[own], *span_s, each // 2)
            yield own[which], later


def look_alikes(visits: Visits, looks: Looks, rows: Integers) -> Integers:
    """Two rows, of the earlier and the later: each of `rows` with those that look most like it."""
    found = [np.zeros((2, 0), int)]
    for at in range(0, len(rows), BLOCK):
        own = rows[at : at + BLOCK]
        span_s = visits.start_s[own[0]] - HORIZON_S, visits.end_s[own].max() + HORIZON_S
        first, after = visits.start_s.searchsorted(span_s).tolist()
        among = slice(max(first, own[0] - ALIKE_AMONG), min(after, own[-1] + ALIKE_AMONG))
        found.append(np.sort(looks.most_alike(own, among, ALIKE_PARTS), axis=0))
    return np.hstack(found)
