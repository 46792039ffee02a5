"""The life of tracks: how they begin, rest, are told apart, are repaired, and end."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from camtrail_edge.tracking.album import Shot
from camtrail_edge.tracking.association import associate
from camtrail_edge.tracking.backward import Unclaimed
from camtrail_edge.tracking.likeness import Likeness
from camtrail_edge.tracking.repair import Cut, repair
from camtrail_edge.tracking.sightings import TOUCHING_SHARE, Sightings
from camtrail_edge.tracking.track import MixUp, Point, Track
from camtrail_models.arrays import Floats
from camtrail_models.boxes import areas, intersections

LOST_S = 2.0
WEAK_ONLY_S = 3.0
UNCONFIRMED_LOST_S = 0.5
UNCONFIRMED_S = 3.0
LONGEST_PATIENCE_S = 120.0
REST_AFTER_S = 1.5
RECHECK_S = 20.0
STIRRED_SHARE, ENGULFED_SHARE = 0.06, 0.8
DASH_PACE, FAST_PACE = 0.8, 1.2  # in its own size a second
LONGEST_DRIFT_S, UNSEEN_DASH_S, DRIFTED_WEIGHT = 0.5, 2.0, 0.3
STILL_CONFIDENCE = 1.3
CLEAR_SHOT = 0.2
SPLIT_EVIDENCE, CLEAR_EVIDENCE = 1.5, 4.0  # log likelihood ratios
SHOT_TRUST = 1.5
MOST_DOUBTED_SHOTS = 6
REMEMBERED_S = 8.0
REVISABLE_MS = 5000
"""So much of a track's recent past may still be changed."""
HINDSIGHT_MS = 4000
"""Each moment is repaired this long after it, just before it is settled."""


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._likeness = Likeness()
        self._time_ms: int | None = None
        self._calm: set[Track] = set()
        self._lately_ended: list[Track] = []
        self._confirmed: list[Track] = []
        self._unclaimed = Unclaimed()
        self._unrepaired_ms: deque[int] = deque()

    def predict(
        self,
        time_ms: int,
        foreground: Callable[[Floats], Floats],
        drifts: Callable[[Floats], Floats],
    ) -> list[Track]:
        """Move on to `time_ms`, and return the tracks for which the detector is needed."""
        step_s = 0 if self._time_ms is None else (time_ms - self._time_ms) / 1000
        self._time_ms = time_ms
        # Frames may stop coming for a while, and then nothing has been there to end the tracks.
        self._end_overdue(time_ms, allowance_s=min(step_s, LOST_S))
        self._steer(drifts, step_s)
        for track in self.tracks:
            if not track.resting:
                track.filter.predict(step_s)
        boxes: Floats = np.array([track.filter.box for track in self.tracks]).reshape(-1, 4)
        calm = foreground(boxes) < STIRRED_SHARE
        self._calm = {track for track, is_calm in zip(self.tracks, calm, strict=True) if is_calm}
        return [track for track in self.tracks if not self._is_held(track, time_ms)]

    def update(self, seen: Sightings) -> list[Track]:
        """Take in a frame's detections, and return the tracks that they have just confirmed."""
        matches = associate(self.tracks, seen, self._likeness)
        for track in set(self.tracks) - set(matches.values()):
            self._go_without(track, seen)
        settled_ms = seen.time_ms - REVISABLE_MS
        claimed = {index for index, track in matches.items() if track.confirmed}
        self._unclaimed.note(seen, claimed, settled_ms)
        for index, track in matches.items():
            self._follow(track, seen, index)
        for index in range(len(seen)):
            if index not in matches and self._may_begin(seen, index):
                self.tracks.append(Track.begin(int(seen.kinds[index]), seen.point(index)))
                self._weigh(self.tracks[-1], seen, index)
        self._end_overdue(seen.time_ms)
        self._unrepaired_ms.append(seen.time_ms)
        while self._unrepaired_ms[0] <= seen.time_ms - HINDSIGHT_MS:
            self._repair(settled_ms)
        confirmed, self._confirmed = self._confirmed, []
        return confirmed

    def end_all(self) -> None:
        while len(self._unrepaired_ms) > 1:
            self._repair(self._unrepaired_ms[-1] - REVISABLE_MS, may_begin=False)
        for track in self.tracks:
            track.ended = True
        self.tracks = []

    def _steer(self, drifts: Callable[[Floats], Floats], step_s: float) -> None:
        """Runners lean and blur, and the detector loses them. Their pixels can be followed."""
        moving = [
            track
            for track in self.tracks
            if track.confirmed and not track.resting
            if not track.missed or track.filter.pace > DASH_PACE
        ]
        for track in self.tracks:
            track.dashing = False
        if not moving or not 0 < step_s <= LONGEST_DRIFT_S:
            return
        velocities = drifts(np.array([track.filter.box for track in moving])) / step_s
        for track, velocity in zip(moving, velocities.tolist(), strict=True):
            pace = math.hypot(*velocity) / track.filter.size
            # A filter that is fast while the pixels are not has jumped to somebody else.
            if math.isfinite(pace) and max(pace, track.filter.pace) > DASH_PACE:
                track.filter.steer(velocity)
                track.dashing = pace > DASH_PACE and not track.missed

    def _is_held(self, track: Track, time_ms: int) -> bool:
        checked = time_ms - track.checked_ms < 1000 * RECHECK_S
        return track.resting and not track.missed and checked and track in self._calm

    def _go_without(self, track: Track, seen: Sightings) -> None:
        if self._is_held(track, seen.time_ms):
            track.extend(Point(seen.time_ms, seen.frame, track.filter.box, 1.0))
            track.sure_ms = seen.time_ms
        elif track.dashing and seen.time_ms - track.checked_ms <= 1000 * UNSEEN_DASH_S:
            track.filter.correct(track.filter.box, DRIFTED_WEIGHT)
            track.extend(Point(seen.time_ms, seen.frame, track.filter.box, DRIFTED_WEIGHT))
            track.sure_ms = seen.time_ms
        else:
            track.missed = True
            track.note_hidden(track.seen_ms, 1.0)

    def _follow(self, track: Track, seen: Sightings, index: int) -> None:
        point = seen.point(index)
        if track.resting:
            own = track.filter.box[None]
            inside = intersections(own, point.box[None]) > ENGULFED_SHARE * areas(own)
            if point.crowded > TOUCHING_SHARE and inside:  # a passer-by has stretched its box
                point = replace(point, box=own[0])
            track.filter.predict(0.2)  # it has been frozen, and must be free to move off
        track.filter.correct(point.box, point.weight)
        track.extend(point)
        track.missed, track.checked_ms = False, seen.time_ms
        settled = track.resting or track in self._calm
        track.resting = track.confirmed and settled and track.still_s >= REST_AFTER_S
        if track.resting:
            track.filter.halt()
        # Clutter does not run, so speed makes up for the low score of a blurred runner.
        if seen.sure[index] or track.dashing or (track.resting and track in self._calm):
            track.sure_ms = seen.time_ms
        if not track.confirmed:
            self._weigh(track, seen, index)
        if seen.crowded[index] > TOUCHING_SHARE:
            track.note_hidden(seen.time_ms, seen.crowded[index])
        clear = seen.sure[index] and seen.quality(index) >= CLEAR_SHOT and not track.resting
        if track.confirmed and track.album.wants_shot(seen.time_ms, track.mix_up is not None):
            best = track.album.best.quality if track.album.shots else 0
            if clear or seen.quality(index) > 1.5 * best:
                shot = seen.shot(index)
                track.points[-1] = replace(point, shot=shot)
                self._take(track, shot)

    def _may_begin(self, seen: Sightings, index: int) -> bool:
        """Not from a weak, still detection, nor from a part of something already followed."""
        if not seen.sure[index] and not (seen.moving[index] and seen.confidence[index] > 0.6):
            return False
        box = seen.boxes[index][None]
        others = [t.filter.box for t in self.tracks if t.kind == seen.kinds[index] and not t.missed]
        inside = intersections(box, np.reshape(others, (-1, 4))) / areas(box)
        return bool(inside.max(initial=0) < (0.85 if seen.confidence[index] > 1.2 else 0.6))

    def _weigh(self, track: Track, seen: Sightings, index: int) -> None:
        """Confirm what moves after a few detections, and what is still after more and better."""
        # Foreground alone is not enough: somebody may be passing in front of a post.
        track.has_moved |= bool(seen.moving[index]) and track.anchor is not track.points[0]
        if seen.sure[index]:
            track.sure_scores.append(seen.confidence[index])
        if track.has_moved:
            sure, count = len(track.sure_scores), len(track.points)
            fast = seen.moving[index] and track.filter.pace > FAST_PACE
            track.confirmed = (sure >= 2 and count >= 3) or bool(sure and count >= 4 and fast)
        else:
            track.confirmed = sum(score > STILL_CONFIDENCE for score in track.sure_scores) >= 4
        if track.confirmed:
            self._unclaimed.trace_back(track)
            self._confirmed.append(track)

    def _repair(self, settled_ms: int, *, may_begin: bool = True) -> None:
        cut = Cut(self._unrepaired_ms.popleft(), self._unrepaired_ms[0], settled_ms)
        if cut.at_ms <= settled_ms:
            return
        known = [track for track in (*self.tracks, *self._lately_ended) if track.confirmed]
        parted = repair(known, cut, self._likeness, may_begin=may_begin)
        self._confirmed += parted
        every = [track for track in (*self.tracks, *self._lately_ended, *parted) if track.points]
        self.tracks = [track for track in every if not track.ended]
        self._lately_ended = [track for track in every if track.ended]

    def _take(self, track: Track, shot: Shot) -> None:
        """Add a shot. After a mix-up, shots are weighed until they clear the track or split it."""
        look, mix_up = track.album.look, track.mix_up
        track.album.last_ms = shot.time_ms
        if look is None or track.album.worth < 1:
            track.album.add(shot)
            track.mix_up = None
            return
        own = float(look @ shot.vector)
        rivals = [
            float(other.album.look @ shot.vector)
            for other in (*self.tracks, *self._lately_ended)
            if other is not track and other.kind == track.kind and other.album.look is not None
        ]
        if mix_up:
            mix_up.shots.append(shot)
            weight = min(1.0, SHOT_TRUST * shot.quality)
            mix_up.evidence += weight * self._likeness.against(own, max(rivals, default=-1))
            if mix_up.evidence < -SPLIT_EVIDENCE and len(mix_up.shots) > 1:
                self._split(track, mix_up)
                return
            if mix_up.evidence < CLEAR_EVIDENCE and len(mix_up.shots) < MOST_DOUBTED_SHOTS:
                return
        self._likeness.learn(own, same=True)
        for rival in rivals:
            self._likeness.learn(rival, same=False)
        for cleared in mix_up.shots if mix_up else [shot]:
            track.album.add(cleared)
        track.mix_up = None

    def _split(self, track: Track, mix_up: MixUp) -> None:
        at_ms = max(mix_up.worst_ms, track.seen_ms - REVISABLE_MS)
        points = track.cut_after(min(at_ms, track.seen_ms - 1))
        later = Track(track.kind, track.filter, points, points[-1], track.sure_ms, confirmed=True)
        for shot in mix_up.shots:
            later.album.add(shot)
        track.ended = True
        self.tracks[self.tracks.index(track)] = later
        self._lately_ended.append(track)
        self._confirmed.append(later)

    def _end_overdue(self, time_ms: int, allowance_s: float = 0.0) -> None:
        for track in self.tracks:
            lost_s = (time_ms - track.seen_ms) / 1000 - allowance_s
            if not track.confirmed:
                age_s = (time_ms - track.points[0].time_ms) / 1000
                track.ended = lost_s > UNCONFIRMED_LOST_S or age_s > UNCONFIRMED_S + allowance_s
                continue
            # The longer something has been parked, the likelier that it is merely hidden.
            patience_s = min(track.still_s / 2, LONGEST_PATIENCE_S)
            doubted_s = (time_ms - track.sure_ms) / 1000 - allowance_s
            if lost_s > LOST_S + patience_s or doubted_s > WEAK_ONLY_S + patience_s:
                track.ended = True
                track.cut_after(track.sure_ms + 600)
                self._lately_ended.append(track)
        since_ms = time_ms - 1000 * REMEMBERED_S
        self._lately_ended = [track for track in self._lately_ended if track.seen_ms > since_ms]
        self.tracks = [track for track in self.tracks if not track.ended]
