"""Structured matching between two cameras, on VIPeR and CUHK01. Each learns on half the people."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from camtrail_central.identity.chances import chances
from camtrail_central.identity.cooccurrence import learn_pair_models, word_evidence
from camtrail_central.identity.looks import Looks, learn_matches, learn_strangers
from camtrail_central.identity.matching import MERGE_CHANCE
from camtrail_central.identity.visits import Visits
from camtrail_central.tracks import Look
from camtrail_models.arrays import Floats
from camtrail_models.assignment import assign
from camtrail_tools.bench.bench import Bench, Row, percent
from camtrail_tools.bench.stills import look_of, mean_words, still_track
from camtrail_tools.embedding import embed_files

Shots = dict[str, tuple[list[Path], list[Path]]]
"""Each person's crops in the first camera and in the second."""
Split = tuple[list[str], list[str]]


def camera_pairs(bench: Bench) -> Iterator[Row]:
    viper: Shots = defaultdict(lambda: ([], []))
    for side, camera in enumerate(("cam_a", "cam_b")):
        for path in sorted((bench.folder("VIPeR") / camera).glob("*.bmp")):
            viper[path.name[:3]][side].append(path)
    halves = json.loads((bench.shared / "labels/viper-splits.json").read_text())
    yield from _rows(bench, "VIPeR", viper, [(each["train"], each["test"]) for each in halves])

    cuhk: Shots = defaultdict(lambda: ([], []))
    for path in sorted((bench.folder("CUHK01") / "campus").glob("*.png")):
        cuhk[path.name[:4]][int(path.stem[4:]) > 2].append(path)
    orders = [np.random.default_rng(seed).permutation(sorted(cuhk)).tolist() for seed in range(10)]
    splits = [(order[:-486], order[-486:]) for order in orders]
    single = {person: (first[:1], second[:1]) for person, (first, second) in cuhk.items()}
    yield from _rows(bench, "CUHK01, single shot", single, splits)
    yield from _rows(bench, "CUHK01, multi-shot", cuhk, splits)


def _rows(bench: Bench, case: str, shots: Shots, splits: list[Split]) -> Iterator[Row]:
    """The peer's column is this same matching, run on OSNet's vectors."""
    words = {person: [mean_words(side) for side in sides] for person, sides in shots.items()}
    columns = []
    for embedder in bench.embedders:
        vectors = embed_files(
            embedder, [p for sides in shots.values() for side in sides for p in side]
        )
        looks = {
            person: [
                look_of([vectors[p] for p in side], w)
                for side, w in zip(sides, words[person], strict=True)
            ]
            for person, sides in shots.items()
        }
        runs = [_match(looks, *split) for split in splits]
        everyone = {
            f"rank-1 among all {len(looks)}, nearest": _nearest(_cosines(looks, list(looks)))
        }
        columns.append(everyone | {name: np.mean([run[name] for run in runs]) for name in runs[0]})
    for name in columns[0]:
        yield Row(case, name, *(percent(column[name]) for column in columns))


def _match(looks: dict[str, list[Look]], train: list[str], test: list[str]) -> dict[str, float]:
    known, rows = _visits(looks, train), np.arange(len(train))
    scales = learn_strangers(known, *known.concurrent(1))
    scales = learn_matches(known, scales, rows, rows + len(train), np.ones(len(train)))
    models = learn_pair_models(known, Looks(known, scales), rows, rows + len(train))

    count, visits = len(test), _visits(looks, test)
    first, second = np.indices((count, count)).reshape(2, -1)
    embedding = Looks(visits, scales).evidence(np.arange(count)[:, None], np.arange(count) + count)
    fused = embedding + word_evidence(visits, models, first, second + count).reshape(count, count)
    cosines = _cosines(looks, test)
    return {
        "rank-1, nearest cosine": _nearest(cosines),
        "rank-1, assigned by cosine": _assigned(cosines),
        "rank-1, all parts": _assigned(fused),
        "rank-1, without co-occurrence": _assigned(embedding),
        "rank-1, without joint matching": _nearest(fused),
    } | _open_world(fused)


def _open_world(evidence: Floats) -> dict[str, float]:
    """Half the probes are missing from the gallery, and half the gallery from the probes."""
    count = len(evidence) // 3
    probes, gallery = np.arange(2 * count), np.arange(count, 3 * count)
    first, second = (side.ravel() for side in np.meshgrid(probes, gallery))
    # With half of 2 x count expected to pair up, the prior odds of a given pair are 1 / count.
    taken = chances(first, second, evidence[first, second] - np.log(count)) >= MERGE_CHANCE
    right = (first == second)[taken].sum()
    return {
        "open world, precision": right / max(taken.sum(), 1),
        "open world, recall": right / count,
    }


def _visits(looks: dict[str, list[Look]], people: list[str]) -> Visits:
    """Everybody is in the first camera at once, and then in the second."""
    return Visits(
        [
            still_track(0, camera, 60 * side, 10, looks[person][side])
            for side, camera in enumerate("ab")
            for person in people
        ]
    )


def _cosines(looks: dict[str, list[Look]], people: list[str]) -> Floats:
    first, second = (np.array([looks[person][side].vector for person in people]) for side in (0, 1))
    cosines: Floats = first @ second.T
    return cosines


def _nearest(scores: Floats) -> float:
    return float(np.mean(scores.argmax(axis=1) == np.arange(len(scores))))


def _assigned(scores: Floats) -> float:
    return sum(row == column for row, column in assign(scores - scores.min() + 1)) / len(scores)
