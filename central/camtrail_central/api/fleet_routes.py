"""The boxes and their cameras' health."""

from fastapi import APIRouter, Response
from prometheus_client import generate_latest

from camtrail_central.api.callers import Admin, Viewer
from camtrail_central.api.context import Number, Opened, Shared
from camtrail_central.fleet import rollouts, views
from camtrail_central.fleet.metrics import Metrics
from camtrail_central.fleet.rollout_views import RolloutStatus, rollout_views
from camtrail_wire.clock import utc_ms

router = APIRouter()


class _Exposition(Response):
    media_type = "text/plain; version=0.0.4"


@router.get("/fleet")
def fleet(caller: Admin, archive: Opened) -> list[views.BoxStatus]:
    """Every box with its last report, and those that are invited and have not joined."""
    return views.box_views(archive.catalogue, utc_ms())


@router.get("/fleet/cameras")
def camera_health(caller: Viewer, archive: Opened) -> list[views.CameraStatus]:
    """How each of the caller's cameras is doing."""
    every = views.camera_views(archive.catalogue, utc_ms())
    return [view for view in every if caller.sees(view.camera)]


@router.get("/fleet/rollouts")
def list_rollouts(caller: Admin, archive: Opened) -> list[RolloutStatus]:
    """What has been pushed, newest first, and how far it has come with each box."""
    return rollout_views(archive.catalogue)


@router.post("/fleet/rollouts/{rollout}/{action}")
def act_on_rollout(
    caller: Admin, archive: Opened, rollout: Number, action: rollouts.Action
) -> RolloutStatus:
    """Halt it, resume it, or have every box that runs it go back."""
    rollouts.act(archive.catalogue, rollout, action, caller.name)
    caller.audit(f"fleet.{action}", rollout=rollout)
    return rollout_views(archive.catalogue, rollout)[0]


@router.get("/metrics", response_class=_Exposition)
def metrics(caller: Viewer, archive: Opened, context: Shared) -> Response:
    """For Prometheus, with an API token. One that is limited by camera gets only those cameras."""
    sees = None if caller.cameras is None else caller.sees
    complaints = context.service.ingest.complaints.counts
    return _Exposition(generate_latest(Metrics(archive.catalogue, complaints, utc_ms(), sees)))
