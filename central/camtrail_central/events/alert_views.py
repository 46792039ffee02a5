"""Alerts as users are shown them, within their cameras."""

import json
from dataclasses import dataclass
from typing import Literal

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG
from camtrail_central.events import store
from camtrail_central.events.forms import Level
from camtrail_central.events.views import EventView, event_views, visible
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.views import iso

AlertState = Literal["new", "acknowledged", "snoozed", "dismissed"]
MOST_STEPS = 100


@dataclass(frozen=True)
class AlertStep:
    time: str
    step: str
    who: str | None
    why: str


@dataclass(frozen=True)
class AlertView:
    id: int
    kind: str
    rule: str
    camera: str
    level: Level
    state: AlertState
    raised: str
    snoozed_until: str | None
    event: EventView
    """The first of `events`."""
    events: int
    steps: list[AlertStep]


def latest_alerts(
    archive: Archive, states: list[AlertState], limit: int, before: int | None = None
) -> list[AlertView]:
    condition = f"state {AMONG} AND id < ?" if states else "? AND id < ?"
    values = json.dumps(states) if states else 1, before or 2**62, limit
    return _alerts(archive, f"{condition} ORDER BY id DESC LIMIT ?", values)


def alert_view(archive: Archive, number: int, *, one_camera: bool = False) -> AlertView:
    for alert in _alerts(archive, "id = ?", (number,), one_camera) if abs(number) < 2**63 else ():
        return alert
    raise NotFoundError(f"There is no alert {number}.")


def _alerts(
    archive: Archive, condition: str, values: tuple[object, ...], one_camera: bool = False
) -> list[AlertView]:
    catalogue, shown = archive.catalogue, []
    query = f"""SELECT *, (SELECT count(*) FROM events WHERE alert = alerts.id) AS events
        FROM alerts WHERE {visible(archive)} AND events AND {condition}"""
    for row in catalogue.execute(query, values).fetchall():
        first = store.events(catalogue, "alert = ? ORDER BY id LIMIT 1", (row["id"],))
        query = """SELECT time_ms, step, who, why FROM alert_steps WHERE alert = ?
            ORDER BY rowid DESC LIMIT ?"""
        steps = [
            AlertStep(iso(ms), *rest)
            for ms, *rest in catalogue.execute(query, (row["id"], MOST_STEPS))
        ]
        told = {
            name: row[name] for name in ("id", "kind", "rule", "camera", "level", "state", "events")
        }
        told["snoozed_until"] = row["snoozed_until_ms"] and iso(row["snoozed_until_ms"])
        shown += [
            AlertView(**told, raised=iso(row["raised_ms"]), event=event, steps=steps[::-1])
            for event in event_views(archive, first, one_camera=one_camera)
        ]
    return shown
