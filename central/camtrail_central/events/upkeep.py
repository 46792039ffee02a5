"""Who runs the rules: a running central on two threads, or else the command that wants events."""

import time
from contextlib import closing

from camtrail_central.archive import indexer
from camtrail_central.archive.reader import Archive
from camtrail_central.events.watcher import Watcher
from camtrail_central.fleet.status import can_tell, silent
from camtrail_central.retrying import outlasting_trouble
from camtrail_central.search.scope import Budget
from camtrail_central.stages import Post
from camtrail_wire.clock import utc_ms
from camtrail_wire.locks import BusyError, hold

LIVE_EVERY_S, STORED_EVERY_S, TURN_S = 0.1, 5.0, 5.0


def keep_watching_live(post: Post) -> None:
    with closing(Archive(post.folder, post.live)) as archive:
        watcher = Watcher(archive, post.keeper, post.executor, post.portraits)
        while not post.stop.wait(LIVE_EVERY_S):
            with outlasting_trouble("Watching", post.stop):
                indexer.heed_bars(archive)
                watcher.watch_live()


def keep_watching_stored(post: Post) -> None:
    """It keeps the index current too. A search catches up by itself, but is left little to do."""
    with hold(post.folder / "events.lock", "", 3600), closing(Archive(post.folder)) as archive:
        watcher, stop = Watcher(archive, post.keeper, post.executor, post.portraits), post.stop
        rest_s = STORED_EVERY_S
        while not stop.wait(rest_s):
            with outlasting_trouble("Indexing", stop):
                now_ms, began_s = utc_ms(), time.monotonic()
                if can_tell(archive.catalogue, now_ms):
                    watcher.watch_silence(silent(archive.catalogue, now_ms), now_ms)
                post.keeper.catch_up(archive)
                budget = Budget(time.monotonic() + TURN_S, stop)
                watcher.watch_stored(set(post.live.glimpses()), budget)
                rest_s = 0 if budget.ran_out else began_s + STORED_EVERY_S - time.monotonic()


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
