"""People's tracks as MOTChallenge files."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_models.arrays import Floats
from camtrail_wire.errors import CamtrailError

TRACKS_AT_ONCE = 500
ROW_FORMAT = "%d,%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1"


def export(archive: Archive, out: Path) -> dict[Path, int]:
    """Write a file for every camera, and return how many rows each has."""
    written = {}
    try:
        out.mkdir(parents=True, exist_ok=True)
        for camera in archive.cameras():
            file = out / f"{camera}.txt"
            written[file] = 0
            with file.open("w") as text:
                for rows in _rows(archive, camera):
                    np.savetxt(text, rows, ROW_FORMAT)
                    written[file] += len(rows)
    except OSError as error:
        raise CamtrailError(f"Cannot write to {out}: {error.strerror}.") from error
    return written


def _rows(archive: Archive, camera: str) -> Iterator[Floats]:
    """Frame, person and box, in frame order, a stretch at a time."""
    query = "SELECT id, last_frame FROM footage WHERE camera = ? ORDER BY start_ms"
    footage = archive.catalogue.execute(query, (camera,)).fetchall()
    # A camera's recordings are numbered on from one another, as if they were one film.
    ends = itertools.accumulate((row["last_frame"] for row in footage), initial=0)
    frames_before = dict(zip((row["id"] for row in footage), ends, strict=False))
    condition = "camera = ? AND +person NOTNULL AND day NOTNULL ORDER BY start_ms"
    sightings = archive.sightings(condition, (camera,))
    held = np.zeros((0, 6))
    for at in range(0, len(sightings), TRACKS_AT_ONCE):
        person_of = {s.track: s.person for s in sightings[at : at + TRACKS_AT_ONCE]}
        parts, first_frame = [held], 0
        for track in archive.tracks(person_of):
            frames = np.arange(track.path.frames[0], track.path.frames[-1] + 1)
            boxes = track.path.at_frames(frames) * np.tile((track.width, track.height), 2)
            boxes[:, 2:] -= boxes[:, :2]
            frames += frames_before.get(track.footage, 0)
            parts.append(
                np.column_stack([frames, np.full(len(frames), person_of[track.id]), boxes])
            )
            first_frame = frames[0]
        rows = np.vstack(parts)
        rows = rows[np.unique(rows[:, :2], axis=0, return_index=True)[1]]  # a person once a frame
        complete = rows[:, 0] < first_frame
        yield rows[complete]
        held = rows[~complete]
    yield held
