"""Stored pictures that were taken before a mask was drawn.

A record does not say where on its track a picture was cut out, so the mask cannot be burnt in
afterward. The picture is withheld instead, for as long as the mask stays.
"""

import json
import sqlite3

import numpy as np

from camtrail_central.cameras import views
from camtrail_central.tracks import Track
from camtrail_models.arrays import Floats
from camtrail_wire.clock import EVER_MS
from camtrail_wire.reels import Span
from camtrail_wire.setups import Polygon

REACHES_BOX_MS = 15_000
GRID, STEPS = 256, 500
WHOLE_FRAME = np.array([[0.0, 0.0, 1.0, 1.0]])


def passed_through(track: Track) -> Floats:
    steps_ms = np.linspace(track.start_ms, track.end_ms, STEPS).astype(np.int64)
    return track.path.at_times(np.union1d(track.path.times_ms, steps_ms))


def escapes_masks(
    catalogue: sqlite3.Connection, camera: str, span_ms: Span, boxes: Floats, cleared_ms: int = 0
) -> bool:
    """Of a picture of one of `boxes` from that span. At `cleared_ms` it is known not to have."""
    if not (masks := _masks_at(catalogue, camera, EVER_MS)):
        return False
    if views.displaced(catalogue, camera, span_ms):
        return True
    # A recording is masked as of when it is indexed, whatever time it shows.
    query = "SELECT min(noted_ms) FROM originals WHERE camera = ? AND end_ms >= ? AND start_ms <= ?"
    indexed_ms = catalogue.execute(query, (camera, *span_ms)).fetchone()[0]
    taken_ms = indexed_ms or span_ms[0] - REACHES_BOX_MS
    burnt_in = _masks_at(catalogue, camera, max(taken_ms, cleared_ms))
    return _touch([mask for mask in masks if mask not in burnt_in], boxes)


def _masks_at(catalogue: sqlite3.Connection, camera: str, time_ms: int) -> list[Polygon]:
    query = """SELECT body ->> 'masks' FROM camera_options WHERE camera = ? AND since_ms <= ?
        ORDER BY id DESC LIMIT 1"""
    row = catalogue.execute(query, (camera, time_ms)).fetchone()
    return list(json.loads(row[0])) if row and row[0] else []


def _touch(masks: list[Polygon], boxes: Floats) -> bool:
    if not masks:
        return False
    from camtrail_models.masks import blacked_out  # OpenCV is slow to load

    clear = blacked_out(np.ones((GRID, GRID), np.uint8), masks)
    cells = np.unique((boxes * GRID).clip(0, GRID - 1).astype(int), axis=0).tolist()
    return not all(clear[a : b + 1, left : right + 1].all() for left, a, right, b in cells)
