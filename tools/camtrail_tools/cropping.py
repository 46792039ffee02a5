"""Gathering crops of a site's tracks: from the recordings if they are at hand, or thumbnails."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.people.certainties import certainties
from camtrail_central.tracks import Track
from camtrail_edge.analysis import PICTURE_SIDE
from camtrail_edge.store import FileProgress
from camtrail_edge.video.frame import View
from camtrail_edge.video.recording import Recording
from camtrail_models.arrays import Floats
from camtrail_models.boxes import areas, crop, intersections
from camtrail_models.training.site_crops import Crop, SiteCrops
from camtrail_tools.output import progress
from camtrail_wire.errors import CamtrailError

MOST_CROPS, MOST_OF_A_TRACK = 40_000, 80
EVERY_MS = 400
MOST_HIDDEN = 0.25
CROP_SIZE = (64, 128)


def gather(archive: Archive, files: list[FileProgress], out: Path) -> SiteCrops:
    known = certainties(archive)
    each = int(np.clip(MOST_CROPS // max(len(known.people), 1), 2, MOST_OF_A_TRACK))
    by_footage = defaultdict(list)
    for track in known.people:
        by_footage[track.camera, track.footage].append(track)
    crops = []
    with progress() as bar:
        for file in bar.track(files, description="Cutting crops") if files else ():
            if (tracks := by_footage.get((file.camera, file.fingerprint))) and (
                video := _open(file)
            ):
                for track, time_ms, jpeg in _cut(video, file.start_ms, tracks, each):
                    crops.append(_saved(jpeg, known.people[track], track, time_ms, out))
    done = {each.track for each in crops}
    for track, person in known.people.items():
        if track.id not in done and (thumbnail := archive.thumbnail(track.id)):
            crops.append(_saved(thumbnail, person, track, track.start_ms, out))
    return SiteCrops(crops, known.strangers)


def _saved(encoded: bytes, person: int, track: Track, time_ms: int, out: Path) -> Crop:
    file = out / f"{person}_{track.id}_{time_ms}"
    file.write_bytes(encoded)
    return Crop(file, person, track.id, time_ms)


def _open(file: FileProgress) -> Recording | None:
    try:
        recording = Recording.open(Path(file.path))
    except CamtrailError:
        return None
    return recording if recording.fingerprint == file.fingerprint else None


def _cut(
    recording: Recording, start_ms: int, tracks: list[Track], each: int
) -> Iterator[tuple[Track, int, bytes]]:
    wanted = defaultdict(list)
    spans = np.array([track.path.frames[[0, -1]] for track in tracks])
    for track, (first, last) in zip(tracks, spans, strict=True):
        about = [
            tracks[at] for at in np.flatnonzero((spans[:, 0] <= last) & (spans[:, 1] >= first))
        ]
        for number, box in _clear_views(track, about, each):
            wanted[number].append((track, box))
    view = View(PICTURE_SIDE, "bgr24")
    for frame in recording.frames(start_ms):
        if frame.number in wanted:
            picture = view.of(frame)
            for track, box in wanted.pop(frame.number):
                pixels = cv2.resize(crop(picture, box * np.tile(view.size(frame), 2)), CROP_SIZE)
                yield track, frame.time_ms, cv2.imencode(".jpg", pixels)[1].tobytes()
        if not wanted:
            return


def _clear_views(track: Track, about: list[Track], most: int) -> list[tuple[int, Floats]]:
    """Frames, spread over its life, in which nobody else takes much of the track's box."""
    first, last = track.path.frames[[0, -1]].tolist()
    count = min((track.end_ms - track.start_ms) // EVERY_MS, 4 * most)
    frames = np.unique(np.linspace(first, last, count + 2)[1:-1].astype(int))
    views = []
    for number, box in zip(frames.tolist(), track.path.at_frames(frames), strict=True):
        others = [
            other.path.at_frames(np.array([number]))[0]
            for other in about
            if other is not track and other.path.frames[0] <= number <= other.path.frames[-1]
        ]
        hidden = intersections(box[None], np.reshape(others, (-1, 4))).max(initial=0)
        if hidden < MOST_HIDDEN * areas(box):
            views.append((number, box))
    return [
        views[at] for at in np.unique(np.linspace(0, len(views) - 1, most).astype(int)) if views
    ]
