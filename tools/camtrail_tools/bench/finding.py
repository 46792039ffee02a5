"""Finding people by picture, and by feedback."""

import json
from collections.abc import Iterator

import cv2
import numpy as np

from camtrail_central.identity.visits import runs
from camtrail_central.search import feedback
from camtrail_central.search.nearest import SAMPLE_VECTORS
from camtrail_models.arrays import Floats, Mask
from camtrail_models.boxes import areas, crop, intersections, overlaps
from camtrail_models.training.embedder_scores import average_precision
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, percent, run
from camtrail_tools.bench.footage import PETS_FPS, boxes_in, pictures, seconds_in

ROUNDS, MARKS, EVERY_QUERY = 2, 10, 8


def across_the_gap(bench: Bench) -> Iterator[Row]:
    """Each person's crop is from the middle one of the `west` frames in which nobody hides them."""
    scene = bench.shared / "footage/pets-split"
    site = bench.indexed(scene / "west.mp4", scene / "east.mp4")
    run(*CAMTRAIL, "export", "--out", site / "out", "--site", site)
    west, east, found = map(
        boxes_in, (scene / "west.gt.txt", scene / "east.gt.txt", site / "out/east.txt")
    )
    frames = list(pictures(scene / "west.mp4"))
    right = []
    for person, rows in runs(west[:, 1].astype(int)):
        clear = [row for row in west[rows] if _is_clear(row, west, frames[0].shape[1])]
        if clear and person in east[:, 1]:
            frame, _, *box = clear[len(clear) // 2]
            cv2.imwrite(str(site / "crop.png"), crop(frames[int(frame) - 1], np.array(box)))
            words = "search", "--like", site / "crop.png", "--camera", "east", "--json"
            hit = json.loads(run(*CAMTRAIL, *words, "--site", site).output)[0]
            first, last = (1 + PETS_FPS * seconds_in(hit[end]) for end in ("start", "end"))
            own = found[
                (found[:, 1] == hit["person"]) & (found[:, 0] >= first) & (found[:, 0] <= last)
            ]
            theirs = east[east[:, 1] == person]
            fits = overlaps(own[:, 2:], theirs[:, 2:]) * (own[:, :1] == theirs[:, 0])
            right.append(np.mean(fits.max(axis=1) > 0.5) > 0.5)
    yield Row(
        "pets-split, a crop from west",
        f"right person first in east, of {len(right)}",
        int(sum(right)),
    )


def _is_clear(row: Floats, every: Floats, width: int) -> bool:
    shared = intersections(row[None, 2:], every[every[:, 0] == row[0], 2:]).sum()
    return bool(shared < 1.05 * areas(row[2:]) and row[2] > 5 and row[4] < width - 5)


def with_feedback(bench: Bench) -> Iterator[Row]:
    """Each round marks the ten best that are unmarked. Marked crops are left out of both scores."""
    market = bench.market
    person, camera = np.array(
        [(p.name.split("_")[0], p.name.split("_")[1][1]) for p in market], int
    ).T
    vectors, is_query = (
        np.array(list(market.values())),
        np.array([p.parent.name == "query" for p in market]),
    )
    gallery = vectors[~is_query & (person != -1)]
    ordinary = gallery[:: len(gallery) // SAMPLE_VECTORS + 1]
    centred, background = (feedback.centred(each, ordinary) for each in (vectors, ordinary))
    figures = []
    for query in np.flatnonzero(is_query)[::EVERY_QUERY]:
        same = person == person[query]
        rivals = np.flatnonzero(~is_query & (person != -1) & ~(same & (camera == camera[query])))
        right, first = same[rivals], vectors[rivals] @ vectors[query]
        scores, marked = first, np.zeros(len(rivals), bool)
        for _ in range(ROUNDS):
            marked[np.argsort(np.where(marked, np.inf, -scores))[:MARKS]] = True
            taught = centred[[query, *rivals[marked & right]]], centred[rivals[marked & ~right]]
            scores = feedback.reranked(centred[rivals], *taught, background)
        if (right & ~marked).any():
            figures.append([_precision(right, each, ~marked) for each in (first, scores)])
    before, after = map(percent, np.mean(figures, axis=0))
    case = f"Market-1501, {len(figures)} queries with crops left to find"
    yield Row(case, f"mAP after {ROUNDS} rounds of {MARKS} marks (peer: no marks)", after, before)


def _precision(right: Mask, scores: Floats, counted: Mask) -> float:
    return average_precision(right[counted], np.argsort(-scores[counted]))
