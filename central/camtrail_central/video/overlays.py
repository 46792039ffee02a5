"""The boxes that are drawn over video."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.tracks import Track
from camtrail_wire.clock import utc_ms
from camtrail_wire.kinds import Kind
from camtrail_wire.reels import Span

RECENT_MS = 4000


@dataclass(frozen=True)
class Overlay:
    track: int
    camera: str
    person: int | None
    kind: Kind
    times_ms: list[int]
    """Since 1970 in UTC. Between two of them a box moves in a straight line."""
    boxes: list[list[float]]
    """Left, top, right and bottom, in fractions of the picture."""

    @classmethod
    def of(cls, track: Track, person: int | None, span_ms: Span) -> Self:
        times_ms = np.unique(np.clip(track.path.times_ms, *span_ms))
        boxes = track.path.at_times(times_ms).round(4)
        return cls(track.id, track.camera, person, track.kind, times_ms.tolist(), boxes.tolist())


def tracks_in(archive: Archive, camera: str, span_ms: Span) -> list[Track]:
    query = "SELECT track FROM sightings WHERE camera = ? AND end_ms >= ? AND start_ms <= ?"
    found = archive.tracks([row[0] for row in archive.catalogue.execute(query, (camera, *span_ms))])
    return [each for each in found if each.start_ms <= span_ms[1] and each.end_ms >= span_ms[0]]


def during(archive: Archive, camera: str, span_ms: Span) -> list[Overlay]:
    tracks = tracks_in(archive, camera, span_ms)
    people = archive.people_of([track.id for track in tracks])
    return [Overlay.of(track, people.get(track.id), span_ms) for track in tracks]


def in_view(archive: Archive) -> list[Overlay]:
    """The last seconds of every camera's tracks, from memory."""
    now_ms = utc_ms()
    span_ms = now_ms - RECENT_MS, now_ms + RECENT_MS
    recent = archive.sightings("end_ms BETWEEN ? AND ?", span_ms)
    return [
        Overlay.of(track, sighting.person, span_ms)
        for sighting in recent
        if (track := archive.live.get(sighting.track)) and track.end_ms >= span_ms[0]
    ]
