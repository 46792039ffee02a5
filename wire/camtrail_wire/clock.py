"""Time as records and tables keep it: whole milliseconds since 1970, in UTC."""

import time

DAY_MS = 86_400_000
EVER_MS = 2**60
"""Stands for the end of a span that has none."""


def utc_ms() -> int:
    return time.time_ns() // 1_000_000
