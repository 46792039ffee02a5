"""Hours and days by the site's clock, summer time included."""

import time
from datetime import datetime
from typing import Literal

import numpy as np

from camtrail_central.views import to_ms
from camtrail_models.arrays import Integers

QUARTER_MS = 900_000  # every zone's hours begin on a quarter of UTC's
QUARTERS_A_DAY = 96

Per = Literal["hour", "day"]


def period_start_ms(quarter: int, per: Per) -> int:
    """Of the one that holds that quarter of an hour. An hour that the clocks repeat is two."""
    hour = datetime.fromtimestamp(quarter * QUARTER_MS // 1000).replace(minute=0)  # noqa: DTZ006
    return to_ms(hour if per == "hour" else hour.replace(hour=0, fold=0))


def quarters_of_the_day(times_ms: Integers) -> Integers:
    if not len(times_ms):
        return times_ms
    quarters = times_ms // QUARTER_MS
    quarters -= (first := quarters.min())
    table = np.bincount(quarters)
    present = np.flatnonzero(table)
    clocks = map(time.localtime, ((first + present) * QUARTER_MS // 1000).tolist())
    table[present] = [4 * clock.tm_hour + clock.tm_min // 15 for clock in clocks]
    return table.take(quarters)
