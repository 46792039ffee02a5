"""The floor plan, heat maps and counts of people."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from camtrail_central.api.callers import Admin, Viewer
from camtrail_central.api.context import Opened, Shared
from camtrail_central.api.uploads import PICTURE_BODY, PictureUpload
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.premises import floor_plan, footfall
from camtrail_central.search.forms import Form, Moment, Name, Point
from camtrail_central.views import iso, to_ms
from camtrail_wire.clock import EVER_MS
from camtrail_wire.errors import CamtrailError

router = APIRouter()


@dataclass(frozen=True)
class SiteView:
    plan: floor_plan.Plan | None
    places: dict[str, Point | None]
    """Every camera, in fractions of the plan. Null where nobody has placed it."""
    start: str
    end: str
    """The span of all footage."""


class During(Form):
    since: Moment | None = None
    until: Moment | None = None

    @property
    def span_ms(self) -> tuple[int, int]:
        since_ms = to_ms(self.since) if self.since else -EVER_MS
        until_ms = to_ms(self.until) if self.until else EVER_MS
        if until_ms < since_ms:
            raise CamtrailError("The end is before the start.")
        return since_ms, until_ms


class Counted(During):
    cameras: list[Name] = Field(default=[], max_length=10_000)
    per: Literal["hour", "day"] = "hour"


@router.get("/site")
def site(_: Viewer, archive: Opened) -> SiteView:
    plan, places = floor_plan.current(archive.catalogue), floor_plan.places(archive)
    return SiteView(plan, places, *map(iso, archive.span_ms()))


@router.get("/site/plan", response_class=Response)
def plan_picture(_: Viewer, archive: Opened) -> Response:
    if webp := floor_plan.picture(archive.catalogue):
        return Response(webp, media_type="image/webp")
    raise NotFoundError("There is no floor plan.")


@router.put("/site/plan", openapi_extra=PICTURE_BODY)
def put_plan(caller: Admin, archive: Opened, picture: PictureUpload) -> SiteView:
    """The cameras keep their places."""
    floor_plan.replace(archive.catalogue, picture)
    caller.audit("plan.set", sha256=sha256(picture).hexdigest())
    return site(caller, archive)


@router.delete("/site/plan")
def remove_plan(caller: Admin, archive: Opened) -> SiteView:
    floor_plan.remove(archive.catalogue)
    caller.audit("plan.remove")
    return site(caller, archive)


@router.patch("/site/places")
def place_cameras(caller: Admin, archive: Opened, places: dict[Name, Point | None]) -> SiteView:
    """Those that are left out stay. Null takes one off the plan."""
    floor_plan.place(archive, places)
    caller.audit("plan.place", places=places)
    return site(caller, archive)


@router.get("/site/counts")
def count_people(
    _: Viewer, archive: Opened, context: Shared, asked: Annotated[Counted, Query()]
) -> footfall.Footfall:
    """By the site's clock."""
    cameras = archive.require_cameras(asked.cameras) or archive.cameras()
    with archive.whole() as whole:
        index = context.keeper.current(whole)
    return footfall.footfall(index, cameras, asked.span_ms, asked.per)


@router.get("/cameras/{camera}/heat")
def heat(
    _: Viewer, archive: Opened, context: Shared, camera: str, asked: Annotated[During, Query()]
) -> footfall.HeatMap:
    """Where people's feet were. Of more than 2,000 tracks, it reads a random 2,000."""
    archive.require_camera(camera)
    with archive.whole() as whole:
        index = context.keeper.current(whole)
    return footfall.heat_map(archive, index, camera, asked.span_ms)
