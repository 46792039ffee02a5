"""The pairs of tracks, one after the other, that are worth weighing."""

import numpy as np

from camtrail_central.identity.layout import HORIZON_S
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.timing import SLACK_S, Timing
from camtrail_central.identity.visits import Visits
from camtrail_models.arrays import Integers, Mask

BLOCK = 128
HOPELESS = -14.0


def successions(
    visits: Visits, looks: Looks, timing: Timing, free: Mask, each: int
) -> tuple[Integers, Integers]:
    """For every track, the `each` likeliest to have come before it. One of a pair must be free."""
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
