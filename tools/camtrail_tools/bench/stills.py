"""Still crops as tracks, so that the product's own matching can be run on picture sets."""

from collections.abc import Sequence
from pathlib import Path as FilePath

import numpy as np

from camtrail_central.tracks import Look, Track
from camtrail_models.arrays import Floats
from camtrail_models.pictures import read_picture
from camtrail_models.words import visual_words
from camtrail_wire.path import Path
from camtrail_wire.vectors import pack_vector, pack_words

_BOX = np.array([0.0, 0.3, 0.1, 0.7])  # at the frame's border, where tracks begin and end


def mean_words(crops: Sequence[FilePath]) -> Floats:
    words: Floats = np.mean([visual_words(read_picture(crop)) for crop in crops], axis=0)
    return words


def look_of(vectors: Sequence[Floats], words: Floats) -> Look:
    """As it would arrive from a box."""
    packed = pack_vector(np.mean(vectors, axis=0)), pack_words(words)
    return Look.unpack("stills", *packed, b"", len(vectors))


def still_track(number: int, camera: str, start_s: float, seconds: float, look: Look) -> Track:
    times_ms = np.rint(1000 * np.array([start_s, start_s + seconds])).astype(np.int64)
    path = Path(times_ms, np.array([1, 2]), np.stack([_BOX, _BOX]))
    return Track(number, camera, "person", "stills", 1920, 1080, path, look)
