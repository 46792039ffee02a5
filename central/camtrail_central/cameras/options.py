"""What operators set for a camera, and the part of it that its box must obey."""

import sqlite3
from typing import Annotated, Any

from pydantic import Field

from camtrail_central.archive.reader import Archive
from camtrail_central.cameras import views
from camtrail_central.search.forms import MOST_POINTS, Form, Point
from camtrail_central.search.saved import DOORS
from camtrail_wire.clock import utc_ms
from camtrail_wire.setups import Polygon, Setup

MOST_MASKS = 50


class CameraOptions(Form):
    masks: list[Annotated[list[Point], Field(min_length=3, max_length=MOST_POINTS)]] = Field(
        default=[], max_length=MOST_MASKS
    )
    """Polygons that are blacked out before analysis, and in every picture and clip."""
    reidentify: bool = True
    """Off, its people have no looks or pictures, and are linked to no other camera's."""
    rate_hz: Annotated[float, Field(ge=1, le=30)] | None = None
    detector_side: Annotated[int, Field(ge=128, le=1920)] | None = None
    """These two stand in for the box's own settings."""
    recorder_url: (
        Annotated[str, Field(pattern=r"^(https?|rtsps?)://\S+$", max_length=2000)] | None
    ) = None
    """A link into an existing recorder, with places for the times."""
    place: Point | None = None
    """Where it is on the floor plan."""

    def audited(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"recorder_url"})  # it may hold a password


def options_of(catalogue: sqlite3.Connection, camera: str) -> CameraOptions:
    query = "SELECT body FROM camera_options WHERE camera = ? ORDER BY id DESC LIMIT 1"
    row = catalogue.execute(query, (camera,)).fetchone()
    return CameraOptions.model_validate_json(row[0]) if row else CameraOptions()


def set_options(archive: Archive, camera: str, options: CameraOptions) -> None:
    values = camera, utc_ms(), options.model_dump_json(exclude_defaults=True)
    archive.catalogue.execute("INSERT INTO camera_options VALUES (NULL, ?, ?, ?)", values)


def masks_for(
    catalogue: sqlite3.Connection, camera: str, span_ms: tuple[int, int]
) -> list[Polygon]:
    """For video of that time: the masks that were in force then, and those that are now."""
    rows = catalogue.execute(
        """SELECT body FROM camera_options WHERE camera = ?1 AND since_ms <= ?3 AND id >= (SELECT
            coalesce(max(id), 0) FROM camera_options WHERE camera = ?1 AND since_ms <= ?2)""",
        (camera, *span_ms),
    )
    every = [
        options_of(catalogue, camera),
        *(CameraOptions.model_validate_json(r[0]) for r in rows),
    ]
    return [list(mask) for mask in dict.fromkeys(tuple(m) for each in every for m in each.masks)]


def is_withheld(catalogue: sqlite3.Connection, camera: str, span_ms: tuple[int, int]) -> bool:
    """Whether pictures of that time show a view that the camera's masks were not drawn on."""
    return bool(
        views.displaced(catalogue, camera, span_ms) and masks_for(catalogue, camera, span_ms)
    )


def setup_of(catalogue: sqlite3.Connection, camera: str) -> Setup:
    options = options_of(catalogue, camera)
    return Setup(
        options.masks,
        {name: door.polygon for name, door in DOORS.in_camera(catalogue, camera).items()},
        *(options.reidentify, options.rate_hz, options.detector_side),
        views.acceptances(catalogue, camera),
    )
