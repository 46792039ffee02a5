"""Retention and erasure."""

from contextlib import suppress
from typing import Self

from fastapi import APIRouter
from pydantic import Field, model_validator

from camtrail_central.api.callers import Admin
from camtrail_central.api.context import Number, Opened, Shared
from camtrail_central.privacy import clock, erasure, reports
from camtrail_central.privacy.retention import RETENTION, Retention, RetentionView, retention_view
from camtrail_central.privacy.upkeep import finish_erasures
from camtrail_central.search.forms import Form, TrackId
from camtrail_wire.clock import utc_ms
from camtrail_wire.locks import BusyError

router = APIRouter()

LOCK_WAIT_S = 5.0


class Whom(Form):
    person: TrackId | None = None
    tracks: list[TrackId] = Field(default=[], max_length=erasure.MOST_TRACKS)

    @model_validator(mode="after")
    def _names_somebody(self) -> Self:
        if self.person is None and not self.tracks:
            raise ValueError("give a `person`, or `tracks`")
        return self


class Erase(Form):
    tracks: list[TrackId] = Field(min_length=1, max_length=erasure.MOST_TRACKS)
    """From a preview. A person's id will not do, since whom it means can change."""


@router.get("/retention")
def retention(_: Admin, archive: Opened) -> RetentionView:
    return retention_view(archive)


@router.post("/retention/preview")
def preview_retention(_: Admin, archive: Opened, policy: Retention) -> RetentionView:
    """Changes nothing. `due_days` says how much this policy would delete."""
    return retention_view(archive, policy)


@router.put("/retention")
def set_retention(caller: Admin, archive: Opened, policy: Retention) -> RetentionView:
    """What is older goes within a minute, for good."""
    caller.audit("retention.set", **policy.model_dump())
    RETENTION.set(archive.catalogue, policy)
    return retention_view(archive)


@router.post("/retention/trust-clock")
def trust_clock(caller: Admin, archive: Opened) -> RetentionView:
    """Answers a `clock_doubt`: the machine's clock is right, and what is old by it may go."""
    caller.audit("retention.trust_clock")
    clock.trust(archive.catalogue, utc_ms())
    return retention_view(archive)


@router.post("/erasures/preview")
def preview_erasure(caller: Admin, archive: Opened, whom: Whom) -> reports.Preview:
    caller.audit("view.erasure", **whom.model_dump(exclude_defaults=True))
    return reports.preview(archive, whom.person, whom.tracks)


@router.post("/erasures", status_code=201)
def erase(caller: Admin, archive: Opened, context: Shared, asked: Erase) -> reports.Report:
    """It cannot be undone. While `done` is null, central is still overwriting."""
    number = erasure.begin(archive, asked.tracks, caller.name)
    caller.audit("person.erase", erasure=number, tracks=asked.tracks)
    with suppress(BusyError):
        finish_erasures(archive, context.keeper, LOCK_WAIT_S)
    return reports.report(archive, number, context.service.ingest.ask)


@router.get("/erasures")
def list_erasures(_: Admin, archive: Opened) -> list[reports.ErasureLine]:
    return reports.erasures(archive.catalogue)


@router.get("/erasures/{number}")
def one_erasure(_: Admin, archive: Opened, context: Shared, number: Number) -> reports.Report:
    return reports.report(archive, number, context.service.ingest.ask)
