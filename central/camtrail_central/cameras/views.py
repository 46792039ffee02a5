"""When each camera has shown its own view, and when another or none."""

import sqlite3

from camtrail_wire.clock import EVER_MS
from camtrail_wire.records import ViewState

DISPLACED: tuple[ViewState, ...] = ("moved", "swapped")
"""In these, what was drawn on the camera no longer lies where it was meant to."""


def state_of(catalogue: sqlite3.Connection, camera: str) -> ViewState:
    query = "SELECT state FROM views WHERE camera = ? ORDER BY time_ms DESC LIMIT 1"
    row = catalogue.execute(query, (camera,)).fetchone()
    state: ViewState = row[0] if row else "usual"
    return state


def troubles(
    catalogue: sqlite3.Connection, camera: str, span_ms: tuple[int, int]
) -> list[tuple[ViewState, int, int]]:
    """Each state but the usual that overlaps the span, with its own start and end."""
    rows = catalogue.execute(
        """SELECT state, time_ms FROM views WHERE camera = ?1 AND time_ms >= (SELECT
            coalesce(max(time_ms), 0) FROM views WHERE camera = ?1 AND time_ms <= ?2)
        ORDER BY time_ms""",
        (camera, span_ms[0]),
    ).fetchall()
    ends_ms = [*(time_ms for _, time_ms in rows[1:]), EVER_MS]
    return [
        (state, start_ms, end_ms)
        for (state, start_ms), end_ms in zip(rows, ends_ms, strict=False)
        if state != "usual" and start_ms <= span_ms[1]
    ]


def displaced(catalogue: sqlite3.Connection, camera: str, span_ms: tuple[int, int]) -> bool:
    """A camera that was moved has not moved back because it is then blurred, or night falls."""
    query = f"""SELECT 1 FROM views WHERE camera = ?1 AND state IN {DISPLACED} AND time_ms <= ?3
        AND time_ms >= coalesce((SELECT time_ms FROM views WHERE camera = ?1 AND time_ms <= ?2
            AND state = 'usual' ORDER BY time_ms DESC LIMIT 1), 0)"""
    return bool(catalogue.execute(f"{query} LIMIT 1", (camera, *span_ms)).fetchall())


def acceptances(catalogue: sqlite3.Connection, camera: str) -> int:
    query = "SELECT count(accepted_by) FROM views WHERE camera = ?"
    return int(catalogue.execute(query, (camera,)).fetchone()[0])
