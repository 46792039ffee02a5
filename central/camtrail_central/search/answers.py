"""What every search gives back."""

from dataclasses import dataclass, field
from typing import Any

from camtrail_central.archive.reader import Archive
from camtrail_central.index.rows import SHARE, UNKNOWN, Table, act_of
from camtrail_central.motion.moments import Action
from camtrail_central.search.coverage import Gap
from camtrail_central.views import iso
from camtrail_wire.kinds import Kind
from camtrail_wire.records import COLOURS, Colour


@dataclass(frozen=True)
class Part:
    """A track's share in a hit."""

    role: str
    camera: str
    start: str
    end: str
    track: int
    person: int | None
    kind: Kind
    action: Action
    upper_colour: Colour | None
    lower_colour: Colour | None
    bag: float | None


@dataclass(frozen=True)
class Hit:
    camera: str
    start: str
    end: str
    score: float
    person: int | None
    track: int | None
    upper_colour: Colour | None
    lower_colour: Colour | None
    """These four are of the first part that is a person, or else of the first."""
    why: list[str]
    parts: list[Part]

    @classmethod
    def of(
        cls, camera: str, span_ms: tuple[int, int], score: float, why: list[str], parts: list[Part]
    ) -> "Hit":
        lead = min(parts, key=lambda part: part.kind != "person", default=None)
        person, track = (lead.person, lead.track) if lead else (None, None)
        upper, lower = (lead.upper_colour, lead.lower_colour) if lead else (None, None)
        (start, end), rounded = map(iso, span_ms), round(float(score), 4)
        return cls(camera, start, end, rounded, person, track, upper, lower, why, parts)


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    """Best first."""
    gaps: list[Gap] = field(default_factory=list)
    """The cameras and periods that it could not cover."""
    partial: bool = False
    """It was cancelled or ran out of time, so there may be better hits."""
    notes: list[str] = field(default_factory=list)
    understood: dict[str, Any] | None = None
    """For a phrase, the `graph` and the `filters` that it was read as."""
    count: int | None = None
    """For a route, all the passages, whatever the limit."""
    suggested: list[int] = field(default_factory=list)
    """For an example or a picture, the tracks whose marks would teach most."""


def parts_of(archive: Archive, cameras: list[str], moments: Table, roles: list[str]) -> list[Part]:
    people = archive.people_of(moments["track"].tolist())
    columns = "track", "camera", "start_ms", "end_ms", "act", "upper", "lower", "bag"
    parts = []
    for role, row in zip(roles, moments[list(columns)].tolist(), strict=True):
        track, camera, start_ms, end_ms, act, *worn, bag = row
        upper, lower = (None if code == UNKNOWN else COLOURS[code] for code in worn)
        chance = None if bag == UNKNOWN else round(float(SHARE.value(bag)), 2)
        when = cameras[camera], iso(start_ms), iso(end_ms)
        parts.append(
            Part(role, *when, track, people.get(track), *act_of(act), upper, lower, chance)
        )
    return parts


def track_hits(
    archive: Archive, cameras: list[str], moments: Table, scores: list[float], whys: list[list[str]]
) -> list[Hit]:
    """Hits that are each one whole track."""
    parts = parts_of(archive, cameras, moments, ["match"] * len(moments))
    spans_ms = moments[["start_ms", "end_ms"]].tolist()
    return [
        Hit.of(part.camera, span_ms, score, why, [part])
        for part, span_ms, score, why in zip(parts, spans_ms, scores, whys, strict=True)
    ]
