"""An index of what is happening now: the filed segments, and the tracks not yet in them."""

import numpy as np

from camtrail_central.events.scenes import Scenes
from camtrail_central.index.extraction import History, extract
from camtrail_central.index.habits import Habits
from camtrail_central.index.index import Index
from camtrail_central.index.keeper import Keeper
from camtrail_central.index.rows import Contents
from camtrail_central.index.segment import Segment
from camtrail_central.motion.relations import BREAK_MS
from camtrail_central.tracks import Track
from camtrail_models.arrays import Mask
from camtrail_wire.kinds import KINDS

UNFILED_MS = 60_000  # a track that ended longer ago has been committed and filed


class Recent:
    """It takes no lock, so no amount of indexing can hold up an alert."""

    def __init__(self, scenes: Scenes, keeper: Keeper) -> None:
        self._scenes, self._keeper, self._habits = scenes, keeper, Habits()
        self._parts: dict[str, tuple[int, bool, Contents]] = {}

    def index(self, cameras: set[str], since_ms: int, described: bool) -> Index:
        """Only if `described` can its newest tracks be found by their likeness to others."""
        (past, history), glimpses, parts = self._past(since_ms), self._scenes.glimpses, []
        self._parts = {
            camera: part
            for camera, part in self._parts.items()
            if camera in glimpses and part[0] == glimpses[camera].time_ms
        }
        for camera in cameras & glimpses.keys():
            if camera not in self._parts or described > self._parts[camera][1]:
                time_ms = glimpses[camera].time_ms
                contents = self._unfiled(camera, time_ms, past, history, described)
                self._parts[camera] = time_ms, described, contents
            parts += [self._parts[camera][2]] if self._parts[camera][2].cameras else []
        return Index([*past.segments, Segment.of(Contents.joined(parts))]) if parts else past

    def of_tracks(self, ids: set[int], about: set[int], since_ms: int, described: bool) -> Index:
        """These alone, and with no relations. Likeness takes the filed ones too, as a measure."""
        archive, (past, history) = self._scenes.archive, self._past(since_ms)
        tracks = archive.tracks(ids)
        filed = _are_filed(past, tracks, since_ms - UNFILED_MS) * described
        tracks = [track for track, is_filed in zip(tracks, filed, strict=True) if not is_filed]
        others = archive.tracks(about - ids) if about else []
        contents = extract(tracks, others, history, described=described, related=False)
        return Index(past.segments * described + [Segment.of(contents)])

    def _past(self, since_ms: int) -> tuple[Index, History]:
        archive = self._scenes.archive
        past = Index(self._keeper.filed(archive, since_ms))
        return past, self._habits.history(past, crowded=archive.live.is_crowded)

    def _unfiled(
        self, camera: str, time_ms: int, past: Index, history: History, described: bool
    ) -> Contents:
        walks = self._scenes.walks(camera, list(KINDS), time_ms - UNFILED_MS, time_ms)
        walk_of = {walk.track: walk for walk in walks}
        filed = _are_filed(past, list(walk_of), time_ms - UNFILED_MS)
        fresh = [track for track, is_filed in zip(walk_of, filed, strict=True) if not is_filed]
        first_ms = min((track.start_ms for track in fresh), default=time_ms) - BREAK_MS
        met = [track for track in walk_of.keys() - fresh if track.end_ms >= first_ms]
        return extract(fresh, met, history, described=described, walk_of=walk_of.__getitem__)


def _are_filed(past: Index, tracks: list[Track], since_ms: int) -> Mask:
    ids, filed = np.array([track.id for track in tracks], np.int64), np.zeros(len(tracks), bool)
    for number in past.during(since_ms, past.span_ms[1]):
        filed |= past.segments[number].wholes(ids)[0]
    return filed
