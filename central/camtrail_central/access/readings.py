"""Small reads, such as thumbnails, gathered so that a screenful costs one entry in the log."""

import logging
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from camtrail_central.access import audit
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)

FLUSH_S = 2.0
REPEAT_S = 600.0  # a screen that polls is logged this often
MOST_IN_AN_ENTRY, MOST_PATH_CHARACTERS = 100, 400


class Readings:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._waiting: dict[tuple[audit.Actor, str], list[str]] = defaultdict(list)
        self._lately: set[int] = set()
        self._since_s = time.monotonic()

    def note(self, actor: audit.Actor, action: str, path: str) -> None:
        with self._lock:
            if not self._is_repeat(key := hash((actor, action, path))):
                self._lately.add(key)
                self._waiting[actor, action].append(path[:MOST_PATH_CHARACTERS])

    def record(self, actor: audit.Actor, action: str, **what: str) -> None:
        """For what is polled and yet deserves an entry of its own, which is written at once."""
        with self._lock:
            if self._is_repeat(key := hash((actor, action, *what.values()))):
                return
        audit.record(self._folder, actor, action, what)
        with self._lock:
            self._lately.add(key)

    @contextmanager
    def flushing(self) -> Iterator[None]:
        stop = threading.Event()

        def keep_flushing() -> None:
            while not stop.wait(FLUSH_S):
                self._flush()
            self._flush()

        (thread := threading.Thread(target=keep_flushing)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _is_repeat(self, key: int) -> bool:
        if time.monotonic() - self._since_s > REPEAT_S:
            self._lately, self._since_s = set(), time.monotonic()
        return key in self._lately

    def _flush(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, defaultdict(list)
        for key, paths in waiting.items():
            try:
                while paths:
                    audit.record(self._folder, *key, {"paths": paths[:MOST_IN_AN_ENTRY]})
                    del paths[:MOST_IN_AN_ENTRY]
            except (sqlite3.Error, OSError, CamtrailError) as error:
                log.warning("The audit log cannot be written just now: %s", error)
                with self._lock:
                    self._waiting[key] += paths
