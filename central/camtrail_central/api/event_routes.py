"""Events, the rules that find them, and alerts."""

import time
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import Field

from camtrail_central.api import people_routes
from camtrail_central.api.callers import Investigator, Viewer
from camtrail_central.api.context import Number, Opened, Shared
from camtrail_central.events import alerts, desk, views
from camtrail_central.events.alert_views import AlertState, AlertView, alert_view, latest_alerts
from camtrail_central.events.forms import Rule
from camtrail_central.events.views import Count, EventFilters, EventView
from camtrail_central.events.watcher import Watcher
from camtrail_central.people.views import FollowView
from camtrail_central.search.forms import Filters, Form, TrackId
from camtrail_central.search.scope import Budget
from camtrail_wire.errors import CamtrailError

router = APIRouter()


class EventPage(EventFilters):
    limit: int = Field(default=100, ge=1, le=1000)
    before: TrackId | None = Field(None, description="The id of the last event of the page before.")


class CountQuery(EventFilters):
    per: Literal["hour", "day"] = "hour"


class Trial(Form):
    rule: Rule
    filters: Filters = Filters()


@dataclass(frozen=True)
class TrialAnswer:
    events: list[EventView]
    partial: bool
    """It ran out of time. The latest footage is tried first."""


class Handling(Form):
    why: str = Field(default="", max_length=1000)
    """Needed to dismiss."""
    for_s: float = Field(default=900, ge=1, le=86_400)
    """For a snooze."""


def _watcher(archive: Opened, context: Shared) -> Watcher:
    return Watcher(archive, context.keeper, context.executor, context.portraits)


Watching = Annotated[Watcher, Depends(_watcher)]


@router.get("/events")
def events(
    caller: Viewer, archive: Opened, asked: Annotated[EventPage, Query()]
) -> list[EventView]:
    """Latest first."""
    if asked.alert is None:
        caller.audit("search.events", **asked.model_dump(mode="json", exclude_defaults=True))
    return views.latest_events(archive, asked, asked.limit, asked.before)


@router.get("/events/counts")
def counts(_: Viewer, archive: Opened, asked: Annotated[CountQuery, Query()]) -> list[Count]:
    """For each hour or day, rule, camera and, at a line, direction."""
    return views.counts(archive, asked, asked.per)


@router.get("/events/{event}/thumbnail", response_class=Response)
def thumbnail(_: Viewer, archive: Opened, event: Number) -> Response:
    """The thing that it is about, or else the first of its tracks that has a picture."""
    if webp := views.event_thumbnail(archive, event):
        return Response(webp, media_type="image/webp")
    raise HTTPException(404, f"Event {event} has no picture.")


@router.get("/rules")
def rules(_: Viewer, archive: Opened) -> list[desk.RuleView]:
    return desk.listed(archive)


@router.put("/rules/{name}")
def put_rule(
    caller: Investigator, archive: Opened, watcher: Watching, name: str, rule: Rule
) -> desk.RuleView:
    """Add or replace a rule. A saved search is one that is not `on`."""
    caller.audit("search.rule", name=name, **rule.without_picture())
    desk.save(archive, watcher, name, rule)
    return desk.named(archive, name)


@router.delete("/rules/{name}", status_code=204)
def remove_rule(caller: Investigator, archive: Opened, watcher: Watching, name: str) -> None:
    """One that is built in goes back to how it came."""
    desk.save(archive, watcher, name, None)
    caller.audit("rule.remove", name=name)


@router.post("/search/rule")
def try_rule(caller: Investigator, archive: Opened, watcher: Watching, asked: Trial) -> TrialAnswer:
    """Run a rule over history. Nothing is stored, and nobody is alerted."""
    caller.audit("search.rule", **asked.rule.without_picture())
    budget = Budget(time.monotonic() + asked.filters.timeout_s)
    return TrialAnswer(
        desk.trial(archive, watcher, asked.rule, asked.filters, budget), budget.ran_out
    )


@router.get("/alerts")
def list_alerts(
    _: Viewer,
    archive: Opened,
    state: Annotated[list[AlertState] | None, Query()] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
) -> list[AlertView]:
    """Latest first. For the next page, pass the last one's `id` as `before`."""
    return latest_alerts(archive, state or [], limit, before)


@router.get("/alerts/{alert}")
def one_alert(_: Viewer, archive: Opened, alert: Number) -> AlertView:
    return alert_view(archive, alert)


@router.post("/alerts/{alert}/follow", status_code=201)
def follow(caller: Investigator, archive: Opened, alert: Number) -> FollowView:
    """Follow whom it is about. For a thing, that is its owner."""
    person = alert_view(archive, alert).event.person
    if person is None:
        raise CamtrailError(f"Alert {alert} names no person.")
    return people_routes.follow(caller=caller, archive=archive, person=person)


@router.post("/alerts/{alert}/{action}")
def handle(
    caller: Viewer,
    archive: Opened,
    alert: Number,
    action: alerts.Action,
    told: Handling | None = None,
) -> AlertView:
    told = told or Handling()
    alerts.act(archive, alert, action, caller.name, told.why, told.for_s)
    caller.audit(f"alert.{action}", alert=alert, why=told.why)
    return alert_view(archive, alert)
