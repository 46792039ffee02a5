"""One thread and one connection that watch the feed for every open stream."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from camtrail_central.api.callers import Caller
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.notices import feed
from camtrail_central.notices.courier import TROUBLE, TROUBLE_RETRY_S
from camtrail_central.notices.feed import Notice
from camtrail_wire.clock import utc_ms

log = logging.getLogger(__name__)

LOOK_AT_ACCESS_MS = 1000
ASK_ANYWAY_MS = 60_000  # asking keeps the session of an open stream alive
_ACCESS = f"""SELECT id, digest, c.role, c.cameras, a.role, a.cameras, disabled,
        (?1 + 7919 * id) / {ASK_ANYWAY_MS}  -- not all at once
    FROM credentials AS c JOIN accounts AS a ON name = account
    WHERE expires_ms > ?1 AND use IN ('session', 'token')"""


@dataclass(frozen=True, slots=True)
class _Round:
    after: int
    notices: list[Notice]
    access: dict[int, int]
    """For each credential, a hash that changes if its rights may have. Read after the notices."""


class Broadcast:
    """Make it on the event loop. Its streams end with `stop`."""

    def __init__(self, folder: Path, stop: threading.Event) -> None:
        self._folder, self._stop, self._loop = folder, stop, asyncio.get_running_loop()
        self._round: _Round | None = None
        self._changed = asyncio.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    async def listen(self, place: int, caller: Caller) -> AsyncIterator[Notice]:
        """Every notice after `place`. Nothing queues for a slow listener: it reads the table."""
        access = None
        while not self._stop.is_set():
            now, changed = self._round, self._changed
            if now:
                # A newcomer reads the table too, since the last round may hold what is erased.
                is_behind = place < now.after or (access is None and bool(now.notices))
                page = await run_in_threadpool(self._read, place) if is_behind else now.notices
                before, access = access, now.access.get(caller.credential.id, 0)
                in_doubt = is_behind or access != before or not access
                if in_doubt and not await run_in_threadpool(caller.still_valid):
                    return
                for notice in page:
                    if notice.number > place:
                        place = notice.number
                        yield notice
                if is_behind:
                    place = (
                        place if page else max(place, now.after, *(n.number for n in now.notices))
                    )
                    continue
            await changed.wait()

    def _read(self, place: int) -> list[Notice]:
        with closing(open_catalogue(self._folder)) as catalogue:
            return feed.after(catalogue, place)

    def _watch(self) -> None:
        while not self._stop.is_set():
            try:
                self._follow_feed()
            except TROUBLE as error:
                log.warning("Streams of notices wait for the catalogue: %s", error)
                self._stop.wait(TROUBLE_RETRY_S)
        self._pass_on(None)

    def _follow_feed(self) -> None:
        with closing(open_catalogue(self._folder)) as catalogue:
            place, looked_ms = feed.latest(catalogue), 0
            while not self._stop.wait(feed.POLL_S):
                page, now_ms = feed.after(catalogue, place), utc_ms()
                if page or abs(now_ms - looked_ms) > LOOK_AT_ACCESS_MS:
                    rows = catalogue.execute(_ACCESS, (now_ms,))
                    access = {row["id"]: hash(tuple(row)) for row in rows}
                    self._pass_on(_Round(place, page, access))
                    place, looked_ms = page[-1].number if page else place, now_ms

    def _pass_on(self, news: _Round | None) -> None:
        def announce() -> None:
            self._changed.set()
            self._round, self._changed = news, asyncio.Event()

        with suppress(RuntimeError):  # the server has ended first
            self._loop.call_soon_threadsafe(announce)
