"""Getting one outlet its notices: in order, at least once, and past any that it will not take.

A receiver that rejects one notice looks like one that rejects everything, until it takes another.
So a notice that fails is set aside but stays first in line: it is tried just before each later one.
Only when a later one gets through is it overtaken, and left to a slow schedule of its own.
"""

import logging
import random
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal, TypeVarTuple

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.notices import feed
from camtrail_central.notices.feed import Notice
from camtrail_central.notices.outlets import AHEAD
from camtrail_central.notices.sending import Fault, Sender, SendError
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)

TEND_S = 1.0
TROUBLE_RETRY_S = 5.0
FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 30.0
LONGEST_ASIDE_S = 3600.0
PATIENCE: dict[Fault, int] = {"rejected": 3, "unanswered": 20}
"""How many tries a notice has before later ones are tried."""
TROUBLE = (sqlite3.OperationalError, OSError, CamtrailError)
"""A locked catalogue or a full disk, either of which may pass."""

Arguments = TypeVarTuple("Arguments")


def back_off_s(failures: int, longest_s: float) -> float:
    return min(FIRST_PAUSE_S * 2.0 ** min(failures - 1, 30), longest_s) * random.uniform(0.8, 1.0)


class Courier:
    def __init__(self, folder: Path, name: str, sender: Sender, stop: threading.Event) -> None:
        self.wake = threading.Event()
        """Set it when the feed has grown, and after `stop`."""
        self._folder, self._name, self._sender, self._stop = folder, name, sender, stop
        self._searched = 0  # up to here, the feed has nothing new that passes the filters
        self._failures = 0
        self._retry_s = 0.0  # on the monotonic clock: until then, only new notices are tried
        self._in_contact = False
        self._told = ""

    def run(self) -> None:
        with closing(self._sender):
            while not self._stop.is_set():
                try:
                    with closing(open_catalogue(self._folder)) as self._catalogue:
                        while not self._stop.is_set():
                            self._step()
                except TROUBLE as error:
                    log.warning("Outlet %s waits for the catalogue: %s", self._name, error)
                    self._stop.wait(TROUBLE_RETRY_S)

    def _step(self) -> None:
        self.wake.clear()
        query = "SELECT 1 FROM outlets WHERE name = ? AND state != 'disabled'"
        if not self._catalogue.execute(query, (self._name,)).fetchone():
            self._stop.wait(TEND_S)
        elif notice := self._next_new() or self._next_due():
            self._deliver(notice)
        elif error := self._try(None):
            self._pause(error)
        elif not self._stop.is_set():
            until_retry_s = self._retry_s - time.monotonic()
            self.wake.wait(until_retry_s if 0 < until_retry_s < TEND_S else TEND_S)

    def _deliver(self, notice: Notice) -> None:
        if first := self._first_in_line(before=notice):
            if not (error := self._try(first)):
                return
            patience = PATIENCE.get(error.fault)
            if patience is None or error.wait_s or self._aside(first, "tries") < patience:
                self._pause(error)
                return
        # A plain rejection holds up no new notice, or a run of them would delay an alarm.
        if (error := self._try(notice)) and (error.fault != "rejected" or error.wait_s):
            self._pause(error)

    def _pause(self, error: SendError) -> None:
        self._stop.wait(max(self._retry_s - time.monotonic(), error.wait_s))

    def _try(self, notice: Notice | None) -> SendError | None:
        """Send it, or with None only keep in contact, and record how that went."""
        try:
            if notice:
                self._sender.send(notice)
            elif not self._sender.tend() or self._in_contact:
                return None
        except SendError as failure:
            error = failure
        except Exception as failure:  # nothing that a receiver says may end its deliveries
            error = SendError("unanswered", f"Sending failed with {type(failure).__name__}.")
            self._sender.close()
        else:
            self._failures, self._retry_s, self._in_contact = 0, 0.0, True
            self._record(self._succeeded, notice)
            self._tell("")
            return None
        self._in_contact = error.fault != "down"
        is_old_news = notice and error.fault in PATIENCE and self._aside(notice, "overtaken")
        if not is_old_news:
            self._failures += 1
            self._record(self._failed, error)
            self._tell(str(error))
        self._retry_s = time.monotonic() + back_off_s(self._failures, LONGEST_PAUSE_S)
        if notice and error.fault in PATIENCE:
            self._record(self._set_aside, notice, error)
        return error

    def _tell(self, error: str) -> None:
        if error != self._told:
            log.warning("Outlet %s: %s", self._name, error or "It works again.")
        self._told = error

    def _record(self, write: Callable[[*Arguments], None], *arguments: *Arguments) -> None:
        """Waits out any trouble, since giving up would send the notice again and again."""
        while True:
            try:
                with transaction(self._catalogue):
                    return write(*arguments)
            except sqlite3.OperationalError as trouble:
                log.warning("Outlet %s waits for the catalogue: %s", self._name, trouble)
                if self._stop.wait(TROUBLE_RETRY_S):
                    return None

    def _succeeded(self, notice: Notice | None) -> None:
        self._write("UPDATE outlets SET state = 'ok' WHERE name = ?1")
        if notice:
            query = "UPDATE outlets SET cursor = max(cursor, ?2), success_ms = ?3 WHERE name = ?1"
            self._write(query, notice.number, utc_ms())
            self._write("DELETE FROM set_aside WHERE outlet = ?1 AND notice = ?2", notice.number)
            query = """UPDATE set_aside SET overtaken = 1
                WHERE outlet = ?1 AND overtaken = 0 AND notice < ?2"""
            if count := self._write(query, notice.number):
                log.warning("Outlet %s has not taken %d notices; it goes on.", self._name, count)

    def _failed(self, error: SendError) -> None:
        state = "disabled" if error.fault == "gone" else "failing"
        query = "UPDATE outlets SET state = ?2, error = ?3, error_ms = ?4 WHERE name = ?1"
        self._write(query, state, str(error), utc_ms())

    def _set_aside(self, notice: Notice, error: SendError) -> None:
        self._write("UPDATE outlets SET cursor = max(cursor, ?2) WHERE name = ?1", notice.number)
        tries = self._aside(notice, "tries") + 1
        wait_ms = round(1000 * back_off_s(tries, LONGEST_ASIDE_S))
        query = """INSERT INTO set_aside VALUES (?1, ?2, ?3, 0, ?4, ?6)
            ON CONFLICT DO UPDATE SET tries = ?3, due_ms = ?4 + overtaken * ?5, error = ?6"""
        self._write(query, notice.number, tries, utc_ms(), wait_ms, str(error))

    def _next_new(self) -> Notice | None:
        latest = feed.latest(self._catalogue)
        notice = self._find(
            f"""SELECT n.* FROM outlets AS o CROSS JOIN notices AS n
            WHERE name = ?1 AND number > max(?2, cursor) AND {AHEAD} ORDER BY number""",
            self._searched,
        )
        if not notice:
            self._searched = latest
        return notice

    def _next_due(self) -> Notice | None:
        if time.monotonic() < self._retry_s:
            return None
        return self._find_aside("overtaken = ?2 ORDER BY due_ms, notice", 0) or self._find_aside(
            "overtaken = 1 AND due_ms <= ?2 ORDER BY due_ms, notice", utc_ms()
        )

    def _first_in_line(self, before: Notice) -> Notice | None:
        return self._find_aside("overtaken = 0 AND notice < ?2 ORDER BY notice", before.number)

    def _aside(self, notice: Notice, column: Literal["tries", "overtaken"]) -> int:
        query = f"SELECT coalesce(max({column}), 0) FROM set_aside WHERE outlet = ? AND notice = ?"
        return int(self._catalogue.execute(query, (self._name, notice.number)).fetchone()[0])

    def _find_aside(self, condition: str, value: int) -> Notice | None:
        query = "SELECT n.* FROM set_aside AS a CROSS JOIN notices AS n ON number = notice"
        return self._find(f"{query} WHERE a.outlet = ?1 AND {condition}", value)

    def _find(self, query: str, value: int) -> Notice | None:
        row = self._catalogue.execute(f"{query} LIMIT 1", (self._name, value)).fetchone()
        return Notice(*row) if row else None

    def _write(self, query: str, *values: object) -> int:
        return self._catalogue.execute(query, (self._name, *values)).rowcount
