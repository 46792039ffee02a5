"""Events as they are stored. Finding one again, as it goes on or in history, adds nothing."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from camtrail_central.archive.shard import AMONG, among
from camtrail_central.events.findings import Finding
from camtrail_wire.clock import utc_ms

SAME_MS = 2000
SETTLING_MS = 30_000

_decode = msgspec.json.Decoder(Finding).decode


@dataclass(frozen=True, slots=True)
class Event:
    id: int
    rule: str
    finding: Finding
    """With its `kind` filled in."""
    alert: int | None
    found_ms: int


def merged(old: Finding, new: Finding) -> Finding:
    """The later knowledge, over the time of both. Where only one has seen the thing, it tells."""
    told = old if old.box and not new.box else new
    return replace(
        told,
        start_ms=min(old.start_ms, new.start_ms),
        end_ms=max(old.end_ms, new.end_ms),
        level="alarm" if old.level == "alarm" else new.level,
        details=max(new, old, key=lambda each: each.details.get("people", 0)).details,
    )


def distinct(found: list[Finding]) -> list[Finding]:
    """As they would be stored, in order of time."""
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for each in sorted(found, key=lambda each: each.start_ms):
        own = groups[each.camera, each.subject]
        same = own and (each.start_ms <= own[-1].end_ms + SAME_MS or _lasts(each))
        own.append(merged(own.pop(), each) if same else each)
    return sorted((each for own in groups.values() for each in own), key=lambda each: each.start_ms)


def _lasts(finding: Finding) -> bool:
    """A thing is one event, however often somebody comes back to it."""
    return finding.change_ms is not None and bool(finding.subject)


def unless_stored(
    catalogue: sqlite3.Connection, rule: str, new: Finding, *, settled: bool
) -> tuple[Finding, Event | None] | None:
    """What there is to store, and the event that it belongs to. None if there is nothing new."""
    slack_ms = 2**50 if _lasts(new) else SAME_MS
    row = catalogue.execute(
        """SELECT * FROM events WHERE camera = ? AND rule = ? AND subject = ?
        AND end_ms >= ? AND start_ms <= ? ORDER BY end_ms LIMIT 1""",
        (new.camera, rule, new.subject, new.start_ms - slack_ms, new.end_ms + slack_ms),
    ).fetchone()
    if row is None:
        return new, None
    old = _event(row)
    if settled and not row["settled"]:
        return new, old
    # The smoothing of provisional tracks shifts with each second, and that is not worth a write.
    if (
        not settled
        and new.end_ms <= old.finding.end_ms + SAME_MS
        and new.level == old.finding.level
    ):
        return None
    whole = merged(old.finding, new)
    return None if whole == old.finding else (whole, old)


def put(
    catalogue: sqlite3.Connection, rule: str, new: Finding, old: Event | None, *, settled: bool
) -> Event:
    found_ms = old.found_ms if old else utc_ms()
    number, alert = (old.id, old.alert) if old else (None, None)
    number = catalogue.execute(
        """INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
        (start_ms, end_ms, score, body) = (?6, ?7, ?8, ?9),
        settled = max(settled, ?10) RETURNING id""",
        (
            *(number, rule, new.kind, new.camera, new.subject, new.start_ms, new.end_ms, new.score),
            *(msgspec.json.encode(new).decode(), settled, found_ms, alert),
        ),
    ).fetchall()[0][0]
    catalogue.execute("DELETE FROM event_tracks WHERE event = ?", (number,))
    catalogue.executemany(
        "INSERT INTO event_tracks VALUES (?, ?, ?)",
        ((number, *each) for each in enumerate(new.tracks)),
    )
    return Event(number, rule, new, alert, found_ms)


def drop_unconfirmed(catalogue: sqlite3.Connection, camera: str, span_ms: tuple[int, int]) -> None:
    """What the settled tracks do not bear out, unless an alert would have nothing in its place.

    A track that the box took back, as part of another, gives way to that other at once.
    """
    condition = """camera = ?1 AND NOT settled AND end_ms BETWEEN ?2 - ?4 AND ?3
        AND (end_ms <= ?3 - ?4 OR alert NOTNULL AND EXISTS (SELECT 1 FROM event_tracks AS own
            WHERE event = id AND NOT EXISTS (SELECT 1 FROM sightings WHERE track = own.track)))
        AND (alert IS NULL OR EXISTS (SELECT 1 FROM events AS other
            WHERE other.alert = events.alert AND other.settled
            AND other.end_ms >= events.start_ms - ?5 AND other.start_ms <= events.end_ms + ?5))"""
    drop_events(catalogue, condition, (camera, *span_ms, SETTLING_MS, SAME_MS))


def ongoing(catalogue: sqlite3.Connection) -> list[Event]:
    return events(catalogue, "body ->> '$.details.ongoing'", ())


def drop_events(catalogue: sqlite3.Connection, condition: str, values: tuple[object, ...]) -> None:
    gone = [
        row[0]
        for row in catalogue.execute(f"DELETE FROM events WHERE {condition} RETURNING id", values)
    ]
    if gone:
        catalogue.execute(f"DELETE FROM event_tracks WHERE event {AMONG}", among(gone))


def events(
    catalogue: sqlite3.Connection, condition: str, values: tuple[object, ...]
) -> list[Event]:
    """`condition` is SQL written in this project. Values from users go in `values`."""
    return [
        _event(row) for row in catalogue.execute(f"SELECT * FROM events WHERE {condition}", values)
    ]


def _event(row: Any) -> Event:
    return Event(row["id"], row["rule"], _decode(row["body"]), row["alert"], row["found_ms"])
