"""Alerts: one for each incident, however many events it has, and what people do about it."""

import sqlite3
from typing import Literal

from camtrail_central.archive.reader import Archive
from camtrail_central.events import incidents
from camtrail_central.events.alert_views import AlertState, alert_view
from camtrail_central.events.forms import Level
from camtrail_central.events.store import Event
from camtrail_central.notices.feed import publish
from camtrail_central.video import kept
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError

LEAD_IN_MS, LEAD_OUT_MS, LONGEST_CLIP_MS = 10_000, 10_000, 120_000

Action = Literal["acknowledge", "snooze", "dismiss", "reopen"]
_STATES: dict[Action, AlertState] = {
    "acknowledge": "acknowledged",
    "snooze": "snoozed",
    "dismiss": "dismissed",
    "reopen": "new",
}


def alert_for(archive: Archive, event: Event, level: Level) -> None:
    """Raise, join or escalate, within the caller's transaction."""
    catalogue, found = archive.catalogue, event.finding
    number = event.alert or incidents.alert_of(archive, event)
    if number is None:
        number = catalogue.execute(
            "INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, 'new', ?, NULL)",
            (event.rule, found.kind, found.camera, level, utc_ms()),
        ).lastrowid
        assert number
        step = "raised"
    else:
        query = """UPDATE alerts SET level = ?2, state = iif(state = 'acknowledged', 'new', state)
            WHERE id = ?1 AND level = 'notice' AND ?2 = 'alarm' AND state != 'dismissed'"""
        step = "escalated" if catalogue.execute(query, (number, level)).rowcount else ""
    catalogue.execute("UPDATE events SET alert = ? WHERE id = ?", (number, event.id))
    if step:
        for span_ms in _evidence(event):
            kept.keep(catalogue, found.camera, span_ms, f"alert:{number}")
        _note(archive, number, step, None, "")
    elif found.ongoing and not event.alert:
        note_camera(archive, number, recovered=False)


def _evidence(event: Event) -> list[tuple[int, int]]:
    """For a thing, the moment at which it was put down matters most, and may be long before."""
    found = event.finding
    moments_ms = [(found.start_ms, min(found.end_ms, found.start_ms + LONGEST_CLIP_MS))]
    if (put_ms := found.change_ms) and found.start_ms - put_ms > LONGEST_CLIP_MS / 2:
        moments_ms.append((put_ms, put_ms))
    elif put_ms:
        moments_ms = [(min(put_ms, found.start_ms), moments_ms[0][1])]
    return [(start_ms - LEAD_IN_MS, end_ms + LEAD_OUT_MS) for start_ms, end_ms in moments_ms]


def act(
    archive: Archive, number: int, action: Action, who: str, why: str, for_s: float = 0
) -> None:
    """While an alert is snoozed, so is its rule in its camera, except for other things left."""
    state = _STATES[action]
    with transaction(archive.catalogue):
        if (before := alert_view(archive, number).state) == state != "snoozed":
            raise CamtrailError(f"Alert {number} is {before} already.")
        if action == "dismiss" and not why.strip():
            raise CamtrailError("Say why the alert is dismissed.")
        until_ms = utc_ms() + round(1000 * for_s) if action == "snooze" else None
        query = "UPDATE alerts SET state = ?, snoozed_until_ms = ? WHERE id = ?"
        archive.catalogue.execute(query, (state, until_ms, number))
        _note(archive, number, state if action != "reopen" else "reopened", who, why)


def wake(archive: Archive) -> None:
    """A snooze that has run out leaves the alert new again."""
    due = "state = 'snoozed' AND snoozed_until_ms <= ?"
    if archive.catalogue.execute(f"SELECT 1 FROM alerts WHERE {due}", (utc_ms(),)).fetchone():
        with transaction(archive.catalogue):
            query = (
                f"UPDATE alerts SET state = 'new', snoozed_until_ms = NULL WHERE {due} RETURNING id"
            )
            for (number,) in archive.catalogue.execute(query, (utc_ms(),)).fetchall():
                _note(archive, number, "woke", None, "")


def note_camera(archive: Archive, number: int, *, recovered: bool) -> None:
    _note(archive, number, "recovered" if recovered else "recurred", None, "")


def drop_emptied(catalogue: sqlite3.Connection) -> None:
    """Alerts whose events have all expired or been erased, with their clips."""
    query = """DELETE FROM alerts WHERE NOT EXISTS (SELECT 1 FROM events WHERE alert = alerts.id)
        RETURNING id"""
    for (number,) in catalogue.execute(query).fetchall():
        catalogue.execute("DELETE FROM alert_steps WHERE alert = ?", (number,))
        kept.release(catalogue, f"alert:{number}")


def _note(archive: Archive, number: int, step: str, who: str | None, why: str) -> None:
    archive.catalogue.execute(
        "INSERT INTO alert_steps VALUES (?, ?, ?, ?, ?)", (number, utc_ms(), step, who, why)
    )
    alert = alert_view(archive, number, one_camera=True)  # all who see that camera hear of it
    news = step if step in ("raised", "escalated") else "updated"
    publish(archive.catalogue, f"alert.{news}", alert.camera, alert)
