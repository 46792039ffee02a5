"""How well an embedder finds a person's other crops, and names what they wear."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from camtrail_models.arrays import Floats, Integers, Mask
from camtrail_models.description import Description
from camtrail_models.training.labelled_crops import Outfit, named_by
from camtrail_models.training.recipe import CropTest
from camtrail_wire.vectors import hamming, hash_vector, unpack_hashes

JUNK = "-1"
RERANKED = 500  # as few as search takes


def ranking_scores(
    test: CropTest, queries: Mapping[Path, Floats], gallery: Mapping[Path, Floats]
) -> dict[str, float]:
    """Rank-1 and mean average precision: by cosine, by hash, and by both in turn."""

    def names(pattern: str | None, paths: Mapping[Path, Floats]) -> np.ndarray:
        return np.array([named_by(pattern, path) if pattern else str(path) for path in paths])

    people, cameras = names(test.person, gallery), names(test.camera, gallery)
    vectors = np.array(list(gallery.values()))
    hashes = unpack_hashes(b"".join(map(hash_vector, vectors)))
    figures = []
    for vector, person, camera in zip(
        queries.values(), names(test.person, queries), names(test.camera, queries), strict=True
    ):
        counted = np.flatnonzero((people != JUNK) & ((people != person) | (cameras != camera)))
        cosines, right = (vectors @ vector)[counted], people[counted] == person
        if right.any():
            exact = np.argsort(-cosines, kind="stable")
            rough = np.argsort(hamming(hashes, hash_vector(vector))[counted], kind="stable")
            head, tail = rough[:RERANKED], rough[RERANKED:]
            both = np.concatenate([head[np.argsort(-cosines[head], kind="stable")], tail])
            precisions = (average_precision(right, order) for order in (exact, rough, both))
            figures.append([right[exact[0]], *precisions])
    measures = ("rank-1", "mAP", "mAP by hash", "mAP by hash, re-ranked")
    return dict(zip(measures, np.mean(figures, axis=0).tolist(), strict=True)) if figures else {}


def average_precision(right: Mask, order: Integers) -> float:
    places = np.flatnonzero(right[order]) + 1
    return float(np.mean(np.arange(1, len(places) + 1) / places))


def outfit_scores(
    test: CropTest, crops: Mapping[Path, Description], outfits: Mapping[str, Outfit]
) -> dict[str, float]:
    """The share that are described as their person is labelled: of single crops, and of one
    person's crops in one camera, blended as a box blends a track's."""
    views = defaultdict(list)
    for path, said in crops.items():
        if (person := named_by(test.person, path)) in outfits:
            views[person, test.camera and named_by(test.camera, path)].append(said)
    single = [(said, outfits[person]) for (person, _), own in views.items() for said in own]
    blended = [
        (Description.blend(own, [1] * len(own)), outfits[person])
        for (person, _), own in views.items()
    ]
    return _right(single) | {f"{name}, by track": share for name, share in _right(blended).items()}


def _right(pairs: list[tuple[Description, Outfit]]) -> dict[str, float]:
    verdicts = {
        "upper colour": [said.upper == true.upper for said, true in pairs if true.upper],
        "lower colour": [said.lower == true.lower for said, true in pairs if true.lower],
        "carried bag": [
            (said.bag > 0.5) == true.bag for said, true in pairs if said.bag is not None
        ],
    }
    return {name: float(np.mean(each)) for name, each in verdicts.items() if each}
