"""Turning a crop into a vector that is close to those of the same person."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture
from camtrail_models.manifest import BUNDLED_EMBEDDER, EmbedderManifest
from camtrail_models.session import Session
from camtrail_wire.records import MAX_VECTOR_SIZE
from camtrail_wire.toml_files import read_toml
from camtrail_wire.vectors import unit


class Embedder:
    def __init__(self, manifest_path: Path = BUNDLED_EMBEDDER) -> None:
        self.manifest = manifest = read_toml(manifest_path, EmbedderManifest)
        self._session = Session(manifest, manifest_path)
        output = self._session.try_size(*manifest.input_size)
        if output.squeeze().ndim != 1 or output.size > MAX_VECTOR_SIZE:
            raise self._session.misfit(
                f"an embedder gives one vector of up to {MAX_VECTOR_SIZE} values, but its output "
                f"is {' x '.join(map(str, output.shape))}"
            )
        feed = np.array(
            [*manifest.input_size, manifest.scale, *manifest.mean, *manifest.std], "<f8"
        )
        digest = hashlib.sha256(self._session.file.read_bytes())
        digest.update(feed.tobytes() + manifest.colour_order.encode())
        self.name = digest.hexdigest()[:16]
        """Changes with the weights and how they are fed, as vectors then cannot be compared."""

    def resized(self, crop: Picture) -> Picture:
        shrinking = crop.shape[0] > 2 * self.manifest.input_size[1]
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        return np.asarray(
            cv2.resize(crop, self.manifest.input_size, interpolation=method), np.uint8
        )

    def embed(self, crop: Picture) -> Floats:
        """A unit vector."""
        return unit(self._session.run(self.resized(crop)).ravel())
