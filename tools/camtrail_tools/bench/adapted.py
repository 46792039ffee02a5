"""What `camtrail models adapt` gains on terrace, learning from its first half."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from camtrail_models.arrays import Picture
from camtrail_models.boxes import areas, crop, intersections
from camtrail_models.embedder import Embedder
from camtrail_models.training.embedder_scores import average_precision
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, percent, run
from camtrail_tools.bench.footage import boxes_in, pictures
from camtrail_tools.bench.tracking import cut, measure, videos
from camtrail_tools.site import Site

HALF_FRAMES, EVERY_FRAMES = 1500, 10


def on_terrace(bench: Bench) -> Iterator[Row]:
    """Each model is for this figure only. If it does not win, the bundled one is scored."""
    first, second = cut(bench, "terrace", 1, HALF_FRAMES), cut(bench, "terrace", HALF_FRAMES + 1)
    crops = [_clear_crops(video) for video in videos(second)]
    for start in (None, "bundled", "imagenet"):
        site = Site(bench.indexed(*videos(first)))
        if start:
            run(*CAMTRAIL, "models", "adapt", "--from", start, "--site", site.folder)
        own = site.settings.models.embedder
        case = f"terrace's second half, {f'adapted from {start}' if start else 'as bundled'}"
        if start:
            yield Row(case, "adopted", int(own is not None))
        yield Row(
            case, "mAP of labelled crops from c0 in c1", percent(_across(site.embedder, *crops))
        )
        figures = measure(bench, second, site.folder / own if own else None)
        yield from (Row(case, name, figures[name]) for name in ("HOTA", "IDF1"))


def _clear_crops(video: Path) -> list[tuple[int, Picture]]:
    truth, crops = boxes_in(video.with_suffix(".gt.txt")), []
    for number, picture in enumerate(pictures(video), 1):
        if number % EVERY_FRAMES == 0:
            own = truth[truth[:, 0] == number]
            clear = intersections(own[:, 2:], own[:, 2:]).sum(axis=1) < 1.3 * areas(own[:, 2:])
            crops += [(int(row[1]), crop(picture, row[2:])) for row in own[clear]]
    return crops


def _across(
    embedder: Embedder, queries: list[tuple[int, Picture]], gallery: list[tuple[int, Picture]]
) -> float:
    people = np.array([person for person, _ in gallery])
    vectors = np.array([embedder.describe(picture).vector for _, picture in gallery])
    precisions = [
        average_precision(
            people == person, np.argsort(-(vectors @ embedder.describe(picture).vector))
        )
        for person, picture in queries
        if person in people
    ]
    return float(np.mean(precisions))
