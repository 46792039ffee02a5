"""What is done with each frame: background, detector, tracker."""

from dataclasses import dataclass

import numpy as np

from camtrail_edge.regions import detect_around
from camtrail_edge.reporter import Stage
from camtrail_edge.scene import background
from camtrail_edge.scene.background import UPHEAVAL_SHARE, Background
from camtrail_edge.scene.facts import SceneFacts
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.tracking.sightings import Sightings
from camtrail_edge.tracking.track import Track
from camtrail_edge.tracking.tracker import Tracker
from camtrail_edge.video.frame import Frame, View
from camtrail_models.arrays import Floats
from camtrail_models.detector import Detections, Detector
from camtrail_models.embedder import Embedder
from camtrail_wire.kinds import KINDS

PICTURE_SIDE = 1280  # crops are cut from a picture no larger than this
MOST_ZOOM = 1.1
SWEEP_S = 30.0


@dataclass(frozen=True, slots=True)
class Models:
    detector: Detector
    embedder: Embedder


class Analysis:
    """Follows what happens in one footage, for as long as its frames keep their size."""

    def __init__(self, first: Frame, models: Models, settings: AnalysisSettings) -> None:
        self._models = models
        self._colour = View(max(PICTURE_SIDE, settings.detector_side), "bgr24")
        self._grey = View(background.LONG_SIDE, "gray")
        self.stage = Stage(first.footage, first.size, self._colour.size(first))
        self._whole = np.array([0.0, 0, *self.stage.picture_size])
        self._to_pixels = np.tile(self.stage.picture_size, 2)
        self._zoom = min(MOST_ZOOM, settings.detector_side / max(self.stage.picture_size))
        self._background = Background()
        self.facts = SceneFacts(self._grey.size(first)[::-1])
        self._tracker = Tracker()
        self._sweep_ms = first.time_ms

    def suits(self, frame: Frame) -> bool:
        return (frame.footage, frame.size) == (self.stage.footage, self.stage.source_size)

    def step(self, frame: Frame) -> list[Track]:
        """Analyse `frame`, and return the tracks that it confirms."""
        grey = self._grey.of(frame)
        motion = self._background.update(grey, frame.time_ms / 1000)

        def foreground(boxes: Floats) -> Floats:
            return motion.share(boxes / self._to_pixels)

        expected = self._tracker.predict(frame.time_ms, foreground)
        interest = np.vstack([motion.blobs * self._to_pixels, expected, self._sweep(frame)])
        picture, found = np.zeros((0, 0, 3), np.uint8), Detections.join([])
        if len(interest):
            picture = self._colour.of(frame)
            found = detect_around(self._models.detector, picture, interest, self._zoom)
        self.facts.update(frame.time_ms, grey, motion.mask, picture, self._people())
        # When the light changes or the pole shakes, being foreground is no sign of life.
        upheaval = foreground(self._whole[None])[0] > UPHEAVAL_SHARE
        moving = np.zeros(len(found)) if upheaval else foreground(found.boxes)
        sure_score = self._models.detector.manifest.sure_score
        describe = self._models.embedder.describe
        seen = Sightings(frame.time_ms, frame.number, found, sure_score, moving, picture, describe)
        return self._tracker.update(seen)

    def end(self) -> None:
        self._tracker.end_all()

    def _people(self) -> Floats:
        boxes = [
            track.filter.box for track in self._tracker.tracks if KINDS[track.kind] == "person"
        ]
        fractions: Floats = np.reshape(boxes, (-1, 4)) / self._to_pixels
        return fractions

    def _sweep(self, frame: Frame) -> Floats:
        """Now and then the whole frame, for what was there before the background was learned."""
        if frame.time_ms < self._sweep_ms:
            return np.zeros((0, 4))
        self._sweep_ms = frame.time_ms + round(1000 * SWEEP_S)
        return self._whole[None]
