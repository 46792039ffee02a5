"""What each broker and webhook is owed, how it is doing, and what may be pruned."""

import json
import logging
import sqlite3
from dataclasses import dataclass
from typing import Literal

from camtrail_central.notices import feed
from camtrail_central.notices.feed import Notice
from camtrail_central.notices.settings import NoticeSettings
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.views import iso
from camtrail_wire.clock import DAY_MS, utc_ms
from camtrail_wire.database import transaction

log = logging.getLogger(__name__)

KEEP_DAYS = 7
OWED_DAYS = 30

# Conditions on a notice `n` and an outlet `o`.
AHEAD = """n.number > o.cursor AND coalesce(n.outlet = o.name,
    (json_type(o.filters, '$.types') = 'null' OR EXISTS
        (SELECT 1 FROM json_each(o.filters, '$.types') WHERE n.type GLOB value))
    AND (json_type(o.filters, '$.cameras') = 'null'
        OR n.camera IN (SELECT value FROM json_each(o.filters, '$.cameras'))))"""
_OWED = f"({AHEAD} OR EXISTS (SELECT 1 FROM set_aside WHERE outlet = o.name AND notice = n.number))"


@dataclass(frozen=True)
class OutletView:
    name: str
    kind: Literal["mqtt", "webhook"]
    state: Literal["ok", "failing", "disabled"]
    waiting: int
    rejected: int
    """Set aside, since the receiver took later notices and not these. They are tried again."""
    lost: int
    """Pruned before the receiver had them."""
    last_success: str | None
    last_error: str | None
    last_error_time: str | None


@dataclass(frozen=True)
class RejectedView:
    id: str
    type: str
    camera: str | None
    tries: int
    error: str
    next_try: str


def configure(catalogue: sqlite3.Connection, settings: NoticeSettings) -> None:
    """An outlet is known by its name. A new one starts from now."""
    wanted = settings.mqtt | settings.webhooks
    with transaction(catalogue):
        for old in status(catalogue):
            if old.name not in wanted:
                if owed := old.waiting + old.rejected:
                    log.warning("Outlet %s is removed, with %d notices unsent.", old.name, owed)
                catalogue.execute("DELETE FROM outlets WHERE name = ?", (old.name,))
                catalogue.execute("DELETE FROM set_aside WHERE outlet = ?", (old.name,))
        for name, outlet in wanted.items():
            filters = json.dumps({"types": outlet.types, "cameras": outlet.cameras})
            kind = "mqtt" if name in settings.mqtt else "webhook"
            catalogue.execute(
                """INSERT INTO outlets (name, kind, filters, cursor) VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT DO UPDATE SET kind = ?2, filters = ?3""",
                (name, kind, filters, feed.latest(catalogue)),
            )
            retry(catalogue, name)  # its settings may have been put right


def status(catalogue: sqlite3.Connection) -> list[OutletView]:
    aside = """SELECT count(*) FROM set_aside AS a JOIN notices ON number = notice
        WHERE a.outlet = o.name"""
    rows = catalogue.execute(
        f"""SELECT name, kind, state,
            (SELECT count(*) FROM notices AS n WHERE {AHEAD}) + ({aside} AND NOT overtaken),
            ({aside} AND overtaken), lost, success_ms, error, error_ms
        FROM outlets AS o ORDER BY name"""
    )
    return [
        OutletView(name, kind, state, waiting, rejected, lost, _iso(good_ms), error, _iso(bad_ms))
        for name, kind, state, waiting, rejected, lost, good_ms, error, bad_ms in rows
    ]


def _iso(time_ms: int | None) -> str | None:
    return None if time_ms is None else iso(time_ms)


def rejected(catalogue: sqlite3.Connection, name: str) -> list[RejectedView]:
    """The latest that are set aside."""
    _must_exist(catalogue, name)
    rows = catalogue.execute(
        """SELECT tries, error, due_ms, n.* FROM set_aside AS a JOIN notices AS n ON number = notice
        WHERE a.outlet = ? AND overtaken ORDER BY notice DESC LIMIT ?""",
        (name, feed.PAGE),
    )
    return [
        RejectedView(Notice(*row[3:]).id, row["type"], row["camera"], row[0], row[1], iso(row[2]))
        for row in rows
    ]


def retry(catalogue: sqlite3.Connection, name: str) -> None:
    """Enable it again, and make due all that is set aside."""
    _must_exist(catalogue, name)
    query = "UPDATE outlets SET state = 'failing' WHERE name = ? AND state = 'disabled'"
    catalogue.execute(query, (name,))
    query = "UPDATE set_aside SET due_ms = min(due_ms, ?) WHERE outlet = ?"
    catalogue.execute(query, (utc_ms(), name))


def send_test(catalogue: sqlite3.Connection, name: str) -> None:
    """It queues like any other notice, whatever the outlet's filters."""
    retry(catalogue, name)
    feed.publish(catalogue, "outlet.test", None, {"outlet": name}, outlet=name)


def _must_exist(catalogue: sqlite3.Connection, name: str) -> None:
    if not catalogue.execute("SELECT 1 FROM outlets WHERE name = ?", (name,)).fetchone():
        raise NotFoundError(f"There is no outlet {name}.")


def prune(catalogue: sqlite3.Connection, now_ms: int) -> None:
    """Remove notices after KEEP_DAYS, or after OWED_DAYS if an outlet has not had them."""
    kept_ms, owed_ms = now_ms - KEEP_DAYS * DAY_MS, now_ms - OWED_DAYS * DAY_MS
    with transaction(catalogue):
        query = f"""SELECT name, count(*) FROM notices AS n CROSS JOIN outlets AS o
            WHERE time_ms < ? AND {_OWED} GROUP BY name"""
        for name, count in catalogue.execute(query, (owed_ms,)).fetchall():
            log.error("Outlet %s loses %d notices, unsent after %d days.", name, count, OWED_DAYS)
            catalogue.execute("UPDATE outlets SET lost = lost + ? WHERE name = ?", (count, name))
        catalogue.execute(
            f"""DELETE FROM notices AS n WHERE time_ms < ?
            AND (time_ms < ? OR NOT EXISTS (SELECT 1 FROM outlets AS o WHERE {_OWED}))""",
            (kept_ms, owed_ms),
        )
        catalogue.execute("DELETE FROM set_aside WHERE notice NOT IN (SELECT number FROM notices)")
