"""Who runs the rules: a running central on two threads, or else the command that wants events."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.reader import Archive
from camtrail_central.events.watcher import Watcher
from camtrail_central.fleet.status import can_tell, silent
from camtrail_central.index.keeper import Keeper
from camtrail_central.retrying import outlasting_trouble
from camtrail_central.search.scope import Budget
from camtrail_wire.clock import utc_ms
from camtrail_wire.locks import BusyError, hold

LIVE_EVERY_S, STORED_EVERY_S, TURN_S = 0.1, 5.0, 5.0

Watchers = Callable[[Archive], Watcher]


def keep_watching_live(
    folder: Path, live: LiveTracks, watchers: Watchers, stop: threading.Event
) -> None:
    with closing(Archive(folder, live)) as archive:
        watcher = watchers(archive)
        while not stop.wait(LIVE_EVERY_S):
            with outlasting_trouble("Watching", stop):
                watcher.watch_live()


def keep_watching_stored(
    folder: Path, live: LiveTracks, keeper: Keeper, watchers: Watchers, stop: threading.Event
) -> None:
    """It keeps the index current too. A search catches up by itself, but is left little to do."""
    with hold(folder / "events.lock", "", 3600), closing(Archive(folder)) as archive:
        watcher, done = watchers(archive), True
        while not stop.wait(STORED_EVERY_S if done else 0):
            with outlasting_trouble("Indexing", stop):
                now_ms = utc_ms()
                if can_tell(archive.catalogue, now_ms):
                    watcher.watch_silence(silent(archive.catalogue, now_ms), now_ms)
                keeper.catch_up(archive)
                budget = Budget(time.monotonic() + TURN_S, stop)
                watcher.watch_stored(set(live.glimpses()), budget)
                done = not budget.ran_out


def settle_events(archive: Archive, watcher: Watcher, patience_s: float) -> bool:
    """Have the rules run over all that is stored by now, and say whether that was in time."""
    last = archive.catalogue.execute("SELECT max(id) FROM unwatched").fetchone()[0]
    query = (
        "SELECT 1 FROM unwatched WHERE id <= ? UNION ALL SELECT 1 FROM undecided WHERE NOT tried_ms"
    )
    deadline_s = time.monotonic() + patience_s
    while archive.catalogue.execute(query, (last,)).fetchone():
        try:
            with hold(archive.folder / "events.lock", ""):
                watcher.watch_stored(set(), Budget())
                break
        except BusyError:
            if time.monotonic() > deadline_s:
                return False
            time.sleep(0.05)
    return True
