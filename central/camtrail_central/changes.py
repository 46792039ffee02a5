"""Lasting changes in a camera's background, as the rules and the search read them."""

import sqlite3
from dataclasses import dataclass

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_models.arrays import Floats
from camtrail_models.boxes import areas, intersections
from camtrail_wire.kinds import Kind

LEAD_MS = 60_000
LAG_MS = 86_400_000  # a change is reported once it is in sight, which may be the next day

Span = tuple[int, int]


@dataclass(frozen=True, slots=True, eq=False)
class Changed:
    camera: str
    time_ms: int
    box: Floats
    appeared: bool
    seen: Kind | None

    def is_at(self, other: "Changed") -> bool:
        shared = intersections(self.box[None], other.box[None])[0, 0]
        return bool(shared > 0.3 * areas(self.box))

    def is_undone_by(self, later: "Changed") -> bool:
        """More of it may come into sight as its owner gets up, and that undoes nothing."""
        return not later.appeared and self.is_at(later)


def days_reporting(archive: Archive, span_ms: Span) -> list[str]:
    """The shards that may tell of what happened then."""
    return archive.days(span_ms[0] - LEAD_MS, span_ms[1] + LAG_MS)


def changes_in(
    shard: sqlite3.Connection, camera: str, span_ms: Span, touching: Floats | None = None
) -> list[Changed]:
    query = """SELECT time_ms, left, top, right, bottom, appeared, seen FROM changes
        WHERE camera = ? AND time_ms BETWEEN ? AND ?
        AND right > ? AND bottom > ? AND left < ? AND top < ?"""
    box = (0, 0, 1, 1) if touching is None else touching
    return [
        Changed(camera, row[0], np.array(row[1:5]), bool(row[5]), row[6])
        for row in shard.execute(query, (camera, *span_ms, *box))
    ]
