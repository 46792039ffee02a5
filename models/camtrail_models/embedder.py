"""Describing a crop, above all by a vector that is close to those of the same person."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture
from camtrail_models.description import Chances, Description
from camtrail_models.manifest import BUNDLED_EMBEDDER, EmbedderManifest
from camtrail_models.session import Session
from camtrail_models.words import visual_words
from camtrail_wire.records import MAX_VECTOR_SIZE, Colour
from camtrail_wire.toml_files import read_toml
from camtrail_wire.vectors import unit


class Embedder:
    def __init__(self, manifest_path: Path = BUNDLED_EMBEDDER) -> None:
        self.manifest = manifest = read_toml(manifest_path, EmbedderManifest)
        self._session = Session(
            manifest, manifest_path, "cpu"
        )  # OpenVINO cannot load the bundled one
        output = self._session.try_size(*manifest.input_size)
        self._size = output.size - len(manifest.upper) - len(manifest.lower) - manifest.bag
        if output.squeeze().ndim != 1 or not 0 < self._size <= MAX_VECTOR_SIZE:
            raise self._session.misfit(
                f"an embedder gives one vector of up to {MAX_VECTOR_SIZE} values, but its output "
                f"is {' x '.join(map(str, output.shape))}"
            )
        feed = np.array(
            [*manifest.input_size, manifest.scale, *manifest.mean, *manifest.std], "<f8"
        )
        self.file = self._session.file
        digest = hashlib.sha256(self._session.digest.encode())
        digest.update(feed.tobytes() + manifest.colour_order.encode())
        self.name = digest.hexdigest()[:16]
        """Changes with the weights and how they are fed, as vectors then cannot be compared."""

    def describe(self, crop: Picture) -> Description:
        manifest = self.manifest
        shrinking = crop.shape[0] > 2 * manifest.input_size[1]
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        resized = np.asarray(cv2.resize(crop, manifest.input_size, interpolation=method), np.uint8)
        ends = np.cumsum([self._size, len(manifest.upper), len(manifest.lower)])
        vector, upper, lower, bag = np.split(self._session.run(resized).ravel(), ends)
        return Description(
            unit(vector),
            visual_words(resized),
            (_chances(manifest.upper, upper), _chances(manifest.lower, lower)),
            float(1 + np.tanh(bag[0] / 2)) / 2 if manifest.bag else None,
        )

    def describe_still(self, crop: Picture) -> Description:
        """A track has many shots. A single picture has only its mirror image to add."""
        views = crop, np.asarray(cv2.flip(crop, 1), np.uint8)
        return Description.blend([self.describe(view) for view in views], (1, 1))


def _chances(names: list[Colour], logits: Floats) -> Chances:
    return dict(zip(names, np.exp(logits - np.logaddexp.reduce(logits)).tolist(), strict=True))
