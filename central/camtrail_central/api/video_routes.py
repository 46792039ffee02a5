"""Snapshots, clips, films, and the boxes to draw on them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import AwareDatetime

from camtrail_central.api.callers import Caller, Viewer
from camtrail_central.api.context import Number, Opened, Shared
from camtrail_central.cameras.options import options_of
from camtrail_central.people.journeys import sightings_of
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.video import overlays
from camtrail_central.video.clips import MAX_CLIP_MS, require_length
from camtrail_central.video.film import Film
from camtrail_central.video.gone import GoneError
from camtrail_central.video.playback import Playback
from camtrail_central.video.recorder import recorder_link
from camtrail_central.video.sources import Sources
from camtrail_central.video.views import ClipView, FilmView, GoneView, SpansView, VideoView
from camtrail_central.views import iso, to_ms
from camtrail_wire.clock import EVER_MS
from camtrail_wire.reels import Span

router = APIRouter()
T = TypeVar("T")
SIDES = {"tile": 480, "large": 1920}
MOST_WAITING_VIDEOS, MOST_WAITING_PICTURES = 8, 200
Moment = Annotated[
    AwareDatetime,
    Query(gt=datetime(1970, 1, 2, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC)),
]
MaybeMoment = Annotated[AwareDatetime | None, Moment.__metadata__[0]]


@dataclass(frozen=True)
class Desk:
    """Video has threads of its own, so that waiting for a box or a core delays no other route."""

    playback: Playback
    videos: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(6))
    pictures: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(16))


async def _desk(request: Request, context: Shared) -> Desk:
    if not hasattr(request.app.state, "desk"):
        request.app.state.desk = Desk(Playback(context.folder))
    desk: Desk = request.app.state.desk
    return desk


async def _sources(context: Shared, archive: Opened) -> Sources:
    return Sources(context.folder, archive.catalogue, context.service.ingest.ask)


AtDesk = Annotated[Desk, Depends(_desk)]
Found = Annotated[Sources, Depends(_sources)]


async def _in_turn(threads: CapacityLimiter, most_waiting: int, job: Callable[[], T]) -> T:
    if threads.statistics().tasks_waiting >= most_waiting:
        raise HTTPException(429, "Central is busy with other video.", {"Retry-After": "5"})
    return await to_thread.run_sync(job, limiter=threads)


def _require(caller: Caller, sources: Sources, camera: str) -> None:
    caller.require(camera)
    query = """SELECT 1 FROM enrolments WHERE camera = ?1
        UNION ALL SELECT 1 FROM footage WHERE camera = ?1"""
    if not sources.catalogue.execute(query, (camera,)).fetchone():
        raise NotFoundError(f"There is no camera {camera!r}.")


def _span(start: datetime | None, end: datetime | None) -> Span:
    return to_ms(start) if start else -EVER_MS, to_ms(end) if end else EVER_MS


@router.get(
    "/cameras/{camera}/snapshot",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}},
)
async def snapshot(
    caller: Viewer,
    context: Shared,
    desk: AtDesk,
    sources: Found,
    camera: str,
    at: MaybeMoment = None,
    size: Literal["tile", "large"] = "tile",
) -> Response:
    """The picture now, or `at` a time. A camera of recordings gives a frame of its footage."""

    def take() -> Response:
        _require(caller, sources, camera)
        if at:
            caller.audit("view.snapshot", camera=camera, at=at)
        elif size != "tile":
            caller.require_reason()
            context.readings.record(caller.actor, "view.snapshot", camera=camera)
            caller.audited = True
        which = camera, to_ms(at) if at else None, SIDES[size]
        try:
            still = desk.playback.snapshots.of(sources, *which, for_masks=caller.role == "admin")
        except GoneError as gone:
            return JSONResponse({"detail": str(gone), "cause": gone.cause}, 404)
        kind = "mosaic" if still.is_mosaic else "live" if still.live else "recorded"
        headers = {"X-Camtrail-Time": iso(still.time_ms), "X-Camtrail-Picture": kind}
        return Response(still.jpeg, headers=headers, media_type="image/jpeg")

    return await _in_turn(desk.pictures, MOST_WAITING_PICTURES, take)


@router.get("/cameras/{camera}/spans")
async def spans(
    caller: Viewer,
    desk: AtDesk,
    sources: Found,
    camera: str,
    start: MaybeMoment = None,
    end: MaybeMoment = None,
) -> SpansView:
    """The times that can be played, and those that were watched."""

    def look() -> SpansView:
        _require(caller, sources, camera)
        return SpansView.of(sources, camera, _span(start, end))

    return await _in_turn(desk.pictures, MOST_WAITING_PICTURES, look)


@router.get("/cameras/{camera}/clip")
async def clip(
    caller: Viewer, desk: AtDesk, sources: Found, camera: str, start: Moment, end: Moment
) -> ClipView:
    """Makes a clip of up to five minutes and says where to play it, or else why it is gone."""

    def make() -> ClipView:
        _require(caller, sources, camera)
        require_length(span_ms := _span(start, end))
        caller.audit("view.clip", camera=camera, start=start, end=end)
        template = options_of(sources.catalogue, camera).recorder_url
        recorder = recorder_link(template, camera, span_ms) if template else None
        try:
            video, rendered = desk.playback.clip(sources, camera, span_ms)
        except GoneError as gone:
            return ClipView(camera, None, GoneView.of(gone), recorder)
        video.watchers.add(caller.name)
        return ClipView(
            camera, VideoView.of(video, rendered), GoneView.of(rendered.missing), recorder
        )

    return await _in_turn(desk.videos, MOST_WAITING_VIDEOS, make)


@router.get("/people/{person}/film")
async def film(
    caller: Viewer,
    desk: AtDesk,
    archive: Opened,
    sources: Found,
    person: Number,
    start: MaybeMoment = None,
    end: MaybeMoment = None,
) -> FilmView:
    """Makes one film of their sightings, up to 40, and says where to play it."""

    def make() -> FilmView:
        from_ms, to_ms = _span(start, end)
        sightings = [
            each
            for each in sightings_of(archive, person)
            if caller.sees(each.camera) and each.end_ms >= from_ms and each.start_ms <= to_ms
        ]
        if not sightings:
            raise NotFoundError(f"There is no sighting of person {person} to show.")
        made = Film(archive, sources.ask, sightings)
        caller.audit("view.film", person=person, tracks=[each.track for each in sightings])
        video = desk.playback.film(made)
        video.watchers.add(caller.name)
        return FilmView.of(video, made)

    return await _in_turn(desk.videos, MOST_WAITING_VIDEOS, make)


@router.get(
    "/videos/{name}.mp4",
    response_class=Response,
    responses={200: {"content": {"video/mp4": {}}}},
)
def video(caller: Viewer, desk: AtDesk, archive: Opened, name: str) -> Response:
    """A clip or film, for the accounts that asked for it. It answers Range requests."""
    made = desk.playback.videos.get(name)
    theirs = (
        made and caller.name in made.watchers and all(caller.sees(s.camera) for s in made.shown)
    )
    if not (made and theirs and made.is_current(archive.catalogue)):
        raise NotFoundError("That video has expired, or its masks have changed. Ask for it again.")
    caller.audited = True  # when it was asked for
    return FileResponse(made.file, media_type="video/mp4")


@router.get("/cameras/{camera}/tracks")
def tracks(
    caller: Viewer, archive: Opened, sources: Found, camera: str, start: Moment, end: Moment
) -> list[overlays.Overlay]:
    """The boxes to draw over a clip or a snapshot, for up to ten minutes."""
    _require(caller, sources, camera)
    span_ms = _span(start, end)
    if not 0 <= span_ms[1] - span_ms[0] <= 2 * MAX_CLIP_MS:
        raise HTTPException(400, "`end` is from 0 to 10 minutes after `start`.")
    return overlays.during(archive, camera, span_ms)


@router.get("/in-view")
def in_view(
    caller: Viewer, archive: Opened, camera: Annotated[list[str] | None, Query()] = None
) -> list[overlays.Overlay]:
    """The last four seconds of the tracks in each `camera`, or in all."""
    wanted = set(camera or ())
    return [
        each
        for each in overlays.in_view(archive)
        if caller.sees(each.camera) and (not wanted or each.camera in wanted)
    ]
