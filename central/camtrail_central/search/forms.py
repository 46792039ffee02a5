"""What is asked, as it is checked on the way in. The same forms serve every interface."""

from datetime import datetime, time
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from camtrail_wire.records import Colour
from camtrail_wire.toml_files import Table

MOST_HITS = 10_000
MOST_POINTS = 100
MOST_MARKS = 200
LONGEST_S = 3600.0

Fraction = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Fraction, Fraction]
"""Across and down, in fractions of the frame."""
Name = Annotated[str, Field(min_length=1, max_length=200)]
TrackId = Annotated[int, Field(ge=0, lt=2**63)]
Moment = Annotated[
    datetime,
    Field(ge=datetime.fromisoformat("1971-01-01"), lt=datetime.fromisoformat("4000-01-01")),
]
Aspect = Literal["appearance", "trajectory", "articulation"]


class Form(Table):
    @model_validator(mode="before")
    @classmethod
    def _name_what_is_accepted(cls, given: Any) -> Any:
        accepted = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in accepted:
                raise ValueError(f"there is no field {key!r}. There are: {', '.join(accepted)}")
        return given


class Area(Form):
    """A part of one camera's view. Something is in it when its feet are."""

    camera: Name
    corners: list[Point] = Field(min_length=2, max_length=MOST_POINTS)
    """A polygon, or two opposite corners of a rectangle."""

    @property
    def polygon(self) -> list[Point]:
        if len(self.corners) > 2:
            return self.corners
        (x0, y0), (x1, y1) = self.corners
        return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


class Line(Form):
    """Crossed by feet. Facing from its first point to its last, `in` is from left to right."""

    camera: Name
    points: list[Point] = Field(min_length=2, max_length=MOST_POINTS)

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if self.points[0] == self.points[-1]:
            raise ValueError("a line's first and last points must differ")
        return self


class Filters(Form):
    since: Moment | None = None
    until: Moment | None = Field(
        default=None, description="With no offset, a time is in central's zone."
    )
    hours: tuple[time, time] | None = Field(
        default=None,
        description="On each day, only from the one to the other. They may span midnight.",
    )
    cameras: list[Name] = Field(default=[], max_length=10_000)
    area: Name | Area | None = None
    least_score: float | None = Field(default=None, ge=0, le=10)
    limit: int = Field(default=20, ge=1, le=MOST_HITS)
    timeout_s: float = Field(
        default=30,
        gt=0,
        le=LONGEST_S,
        description="After this, the answer is what has been found so far, and says so.",
    )


class Route(Form):
    """A way over the ground of one camera, in the order that it is travelled."""

    camera: Name
    points: list[Point] = Field(min_length=2, max_length=MOST_POINTS)
    size: Annotated[float, Field(gt=0.005, le=1)] | None = None
    """The traveller's height, as a fraction of the frame's."""
    colour: Colour | None = None
    pauses: dict[int, Annotated[float, Field(gt=0, le=600)]] = {}
    """For a point, counted from 1, the least seconds that they wait there."""

    @model_validator(mode="after")
    def _pauses_are_at_points(self) -> Self:
        if not all(1 <= point <= len(self.points) for point in self.pauses):
            raise ValueError(f"`pauses` takes points from 1 to {len(self.points)}")
        return self


class Spot(Form):
    camera: Name
    corners: tuple[Point, Point]
    """Opposite corners of a box around the thing."""
    lasting_s: float = Field(default=30, ge=0)
    """A change that is undone sooner than this is left out."""


class Example(Form):
    """A track to start from, and the marks that refine the search. With a picture, only marks."""

    track: TrackId | None = None
    span_s: tuple[Annotated[float, Field(ge=0)], Annotated[float, Field(gt=0)]] | None = None
    """Only this part of the track, in seconds from its start."""
    by: list[Aspect] = Field(default=["appearance", "trajectory", "articulation"], min_length=1)
    right: list[TrackId] = Field(default=[], max_length=MOST_MARKS)
    wrong: list[TrackId] = Field(default=[], max_length=MOST_MARKS)

    @property
    def right_tracks(self) -> list[int]:
        return [*([] if self.track is None else [self.track]), *self.right]

    @model_validator(mode="after")
    def _marks_agree(self) -> Self:
        if both := set(self.right_tracks) & set(self.wrong):
            raise ValueError(f"track {both.pop()} is marked both right and wrong")
        return self
