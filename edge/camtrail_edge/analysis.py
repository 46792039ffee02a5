"""What is done with each frame: background, detector, tracker."""

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from camtrail_edge.haste import HURRIED, haste
from camtrail_edge.lookout import Lookout
from camtrail_edge.mosaic import detect_in
from camtrail_edge.regions import MOST_ZOOM, Region, plan_regions
from camtrail_edge.reporter import THUMBNAIL_QUALITY, Stage
from camtrail_edge.scene import background
from camtrail_edge.scene.background import UPHEAVAL_SHARE, Background
from camtrail_edge.scene.changes import People
from camtrail_edge.scene.drift import drifts
from camtrail_edge.scene.facts import SceneFacts
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.tracking.sightings import Sightings
from camtrail_edge.tracking.track import Track
from camtrail_edge.tracking.tracker import Tracker
from camtrail_edge.video.frame import Frame, View
from camtrail_models.arrays import Floats, Picture
from camtrail_models.boxes import areas, crop, intersections
from camtrail_models.detector import Detections, Detector
from camtrail_models.embedder import Embedder
from camtrail_models.masks import blacked_out
from camtrail_wire.kinds import KINDS, Kind
from camtrail_wire.setups import Setup

PICTURE_SIDE = 1280  # crops are cut from a picture no larger than this
SWEEP_S = 30.0
QUIET_MS = 2000
SET_DOWN_S = 2.0
SUSPECTED, COVERED_SHARE = 0.6, 0.5  # of a sure score, and of a change
THUMBNAIL_SIDE = 128


@dataclass(frozen=True, slots=True)
class Models:
    detector: Detector
    embedder: Embedder


class Analysis:
    """Follows what happens in one footage, for as long as its size and setup stay the same."""

    def __init__(
        self,
        first: Frame,
        models: Models,
        settings: AnalysisSettings,
        setup: Setup,
        lookout: Lookout,
    ) -> None:
        self._models, self._setup, self.lookout = models, setup, lookout
        detector_side = setup.detector_side or settings.detector_side
        self._colour = View(max(PICTURE_SIDE, detector_side), "bgr24")
        self._grey = View(background.long_side(*self._colour.size(first)), "gray")
        self.stage = Stage(first.footage, first.size, self._colour.size(first))
        self._to_pixels = np.tile(self.stage.picture_size, 2)
        self._zoom = min(MOST_ZOOM, detector_side / max(self.stage.picture_size))
        self._background = Background()
        self.facts = SceneFacts(self._grey.size(first)[::-1], setup.doors)
        self._tracker = Tracker()
        self._sweep_ms = self._lively_ms = self._last_ms = first.time_ms
        self._midway_ms = math.inf
        self.is_quiet = False
        """Nothing has needed following for a while."""
        self.haste = 1.0
        """Times the usual rate: runners and doors need more frames, and lone walkers fewer."""
        self._before: Picture = np.zeros((0, 0), np.uint8)

    def suits(self, frame: Frame, setup: Setup) -> bool:
        stage = self.stage
        return (frame.footage, frame.size, setup) == (stage.footage, stage.source_size, self._setup)

    def step(self, frame: Frame) -> list[Track]:
        """Analyse `frame`, and return the tracks that it confirms."""
        grey = self._small(frame)
        self._midway_ms = frame.time_ms + min(frame.time_ms - self._last_ms, 1000) / 2
        self._last_ms = frame.time_ms
        motion = self._background.update(grey, frame.time_ms / 1000)

        def foreground(boxes: Floats) -> Floats:
            return motion.share(boxes / self._to_pixels)

        def drifted(boxes: Floats) -> Floats:
            fractions = drifts(self._before, grey, boxes / self._to_pixels)
            return np.asarray(fractions * self.stage.picture_size)

        expected = self._tracker.predict(frame.time_ms, foreground, drifted)
        self._before = grey
        regions = self._regions(frame, expected, motion.blobs * self._to_pixels)
        picture, found = np.zeros((0, 0, 3), np.uint8), Detections.join([])
        if regions:
            picture = self._picture(frame)
            found = detect_in(self._models.detector, picture, regions)
        self.facts.stir(frame.time_ms, grey, motion.mask, picture)
        people = [track for track in self._tracker.tracks if KINDS[track.kind] == "person"]
        # A bag that is being set down moves too, and may pass for a person. It does not go far.
        moved = [t for t in people if t.has_moved and (t.origin is None or t.still_s < SET_DOWN_S)]
        by_past = moved, [track for track in people if track not in moved]
        self.facts.update(
            frame.time_ms, grey, People(*map(self._boxes, by_past)), partial(self._inspect, frame)
        )
        self.facts.news += self.lookout.update(
            frame.time_ms, grey, self._boxes(self._tracker.tracks)
        )

        # When the light changes or the pole shakes, being foreground is no sign of life.
        upheaval = cv2.countNonZero(motion.mask) > UPHEAVAL_SHARE * grey.size
        moving = np.zeros(len(found)) if upheaval else foreground(found.boxes)
        sure_score = self._models.detector.manifest.sure_score
        describe = self._models.embedder.describe
        seen = Sightings(frame.time_ms, frame.number, found, sure_score, moving, picture, describe)
        confirmed = self._tracker.update(seen)
        self._set_pace(frame.time_ms)
        return confirmed

    def pass_over(self, frame: Frame) -> None:
        """A frame that is not analysed. The one half way to the next shows which way things go."""
        if frame.time_ms >= self._midway_ms and not frame.stands_in:
            self._midway_ms = math.inf
            self.facts.glance(frame.time_ms, self._small(frame))

    def end(self) -> None:
        self._tracker.end_all()

    def _set_pace(self, time_ms: int) -> None:
        tracks, doors = self._tracker.tracks, bool(self._setup.doors)
        # Each sweep offers the same clutter again, which never moves and is never confirmed.
        if doors or any(not t.resting and (t.confirmed or t.has_moved) for t in tracks):
            self._lively_ms = time_ms
        self.is_quiet = time_ms - self._lively_ms >= QUIET_MS
        self.haste = HURRIED if doors else haste(tracks, self.stage.picture_size)

    def _small(self, frame: Frame) -> Picture:
        return blacked_out(self._grey.of(frame), self._setup.masks)

    def _picture(self, frame: Frame) -> Picture:
        return blacked_out(self._colour.of(frame), self._setup.masks)

    def _boxes(self, tracks: list[Track]) -> Floats:
        boxes = [track.filter.box for track in tracks]
        fractions: Floats = np.reshape(boxes, (-1, 4)) / self._to_pixels
        return fractions

    def _inspect(self, frame: Frame, fractions: Floats) -> tuple[Kind | None, Floats, bytes]:
        """What stays still has faded into the background, where the detector seldom looks."""
        picture, box, detector = (
            self._picture(frame),
            fractions * self._to_pixels,
            self._models.detector,
        )
        found = detector.detect(picture, self._zoom)
        covers = intersections(found.boxes, box[None])[:, 0] > COVERED_SHARE * areas(box)
        scores = found.scores * covers / detector.manifest.sure_score
        seen, whole = None, fractions
        if scores.max(initial=0) > SUSPECTED:
            seen = KINDS[found.kinds[scores.argmax()]]
            whole = found.boxes[scores.argmax()] / self._to_pixels
        pixels = crop(picture, box + 0.6 * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1]))
        shrink = min(1.0, THUMBNAIL_SIDE / max(pixels.shape))
        size = [max(1, round(side * shrink)) for side in pixels.shape[1::-1]]
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        quality = [cv2.IMWRITE_WEBP_QUALITY, THUMBNAIL_QUALITY]
        return seen, whole, cv2.imencode(".webp", small, quality)[1].tobytes()

    def _regions(self, frame: Frame, expected: list[Track], blobs: Floats) -> list[Region]:
        """Now and then the whole frame, for what was there before the background was learned."""
        if frame.time_ms < self._sweep_ms:
            return plan_regions(expected, blobs, self.stage.picture_size, self._zoom)
        self._sweep_ms = frame.time_ms + round(1000 * SWEEP_S)
        return [Region(0, 0, *self.stage.picture_size, self._zoom)]
