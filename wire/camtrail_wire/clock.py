"""Time as records and tables keep it: whole milliseconds since 1970, in UTC."""

import time


def utc_ms() -> int:
    return time.time_ns() // 1_000_000
