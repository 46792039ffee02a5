"""Ingest steps aside for a moment while somebody waits for a search.

The two share one interpreter. On a crowded site a search would otherwise queue for it hundreds of
times, and take several times as long.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_WAIT_S = 0.15
OWN_SHARE = 3  # after a wait, a thread keeps on for so many times as long


class Precedence:
    def __init__(self) -> None:
        self._claims = 0
        self._changed = threading.Condition()
        self._own = threading.local()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with self._changed:
            self._claims += 1
        try:
            yield
        finally:
            with self._changed:
                self._claims -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        if self._claims and (began_s := time.monotonic()) > getattr(self._own, "until_s", 0):
            with self._changed:
                self._changed.wait_for(lambda: not self._claims, LONGEST_WAIT_S)
            self._own.until_s = began_s + (1 + OWN_SHARE) * (time.monotonic() - began_s)
