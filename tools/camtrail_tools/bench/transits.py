"""Transit times learned without identity labels, on real walks."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from camtrail_central.identity.layout import HORIZON_S
from camtrail_central.identity.learning import Parts, learn_layout
from camtrail_central.identity.looks import Looks
from camtrail_central.identity.timing import Timing
from camtrail_central.identity.visits import Visits, runs
from camtrail_central.mot_export import ROW_FORMAT
from camtrail_models.arrays import Floats, Integers
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, percent, run
from camtrail_tools.bench.stills import look_of, still_track
from camtrail_wire.records import STRIPES, WORDS

NLPR_FPS = 20
MARKET_FPS = 25


def without_pixels(bench: Bench) -> Iterator[Row]:
    """NLPR's tracks, each given an id of its own, through `camtrail import`."""
    labels = bench.shared / "labels/nlpr/dataset1-cam1-cam2.csv.gz"
    table = np.loadtxt(labels, delimiter=",", skiprows=1)
    table = table[np.lexsort((table[:, 1], table[:, 2]))]
    camera, frame, person = table[:, :3].T
    hop = (np.diff(person) == 0) & (np.diff(camera) != 0)
    true_s = float(np.median(np.diff(frame)[hop])) / NLPR_FPS
    track = np.r_[0, np.cumsum((np.diff(person) != 0) | hop | (np.diff(frame) > NLPR_FPS))]
    anonymous = np.random.default_rng(0).permutation(track[-1] + 1)[track]
    files, site = [bench.scratch / f"nlpr{number}.txt" for number in (1, 2)], bench.scratch / "nlpr"
    for number, file in enumerate(files, 1):
        rows = np.column_stack([frame + 1, anonymous, table[:, 3:]])[camera == number]
        np.savetxt(file, rows[np.unique(rows[:, :2], axis=0, return_index=True)[1]], ROW_FORMAT)
    run(*CAMTRAIL, "import", *files, "--fps", NLPR_FPS, "--size", "320x240", "--site", site)
    links = json.loads(run(*CAMTRAIL, "layout", "show", "--json", "--site", site).output)
    across = [link for link in links if link["origin"] != link["destination"]]
    case = "NLPR, no pixels and no ids"
    yield Row(case, "links found between the cameras", len(across))
    yield Row(case, "true median transit s", round(true_s, 1))
    for link in across:
        name = f"median s, {link['origin']} to {link['destination']}, {link['passages']} passages"
        yield Row(case, name, link["median_s"])


def on_market(bench: Bench) -> Iterator[Row]:
    """Every crop is a track of one instant. Identities are read only to score."""
    paths = list(bench.market)
    person, camera, time_s = _market_facts(paths)
    blank = np.zeros((STRIPES, WORDS))
    tracks = [
        still_track(row, str(camera[row]), time_s[row], 0.001, look_of([bench.market[path]], blank))
        for row, path in enumerate(paths)
    ]
    visits = Visits(sorted(tracks, key=lambda track: track.order))
    rows = np.array([track.id for track in visits.tracks])
    person, is_query = person[rows], np.array([paths[row].parent.name == "query" for row in rows])
    gallery = np.flatnonzero(~is_query)
    unlabelled = Visits([visits.tracks[row] for row in gallery.tolist()])
    layout = learn_layout(unlabelled, [], [], Parts(cooccurrence=False))
    looks, plain, timing = Looks(visits, layout.scales), Looks(visits, {}), Timing(visits, layout)
    hits = []
    for query in np.flatnonzero(is_query).tolist():
        own_view = (person[gallery] == person[query]) & (
            visits.camera[gallery] == visits.camera[query]
        )
        rivals = gallery[~own_view & (person[gallery] != -1)]  # the standard protocol
        probe = np.array([[query]])
        look = looks.evidence(probe, rivals, bounded=False)[0]
        rankings = (
            plain.cosines(probe, rivals)[0],
            look,
            look + _timing(visits, timing, query, rivals),
        )
        hits.append([person[rivals[scores.argmax()]] == person[query] for scores in rankings])
    names = ("by cosine", "by calibrated look", "by look and learned transit times")
    for name, share in zip(names, np.mean(hits, axis=0), strict=True):
        yield Row("Market-1501", f"rank-1 {name}", percent(share))


def _timing(visits: Visits, timing: Timing, query: int, rivals: Integers) -> Floats:
    """Whichever came first is the earlier track. Past the horizon, time says no more."""
    near = np.abs(visits.start_s[rivals] - visits.start_s[query]) <= HORIZON_S
    evidence = timing.evidence(np.minimum(query, rivals[near]), np.maximum(query, rivals[near]))
    scores = np.full(len(rivals), evidence.min(initial=0))
    scores[near] = evidence
    return scores


def _market_facts(paths: list[Path]) -> tuple[Integers, Integers, Floats]:
    """Frame numbers restart in each sequence, so a camera's sequences are laid end to end."""
    facts = [re.findall(r"-?\d+", path.name)[:4] for path in paths]
    person, camera, sequence, frame = np.array(facts, int).T
    time_s = frame / MARKET_FPS
    for _, of_camera in runs(camera):
        before_s = 0.0
        for _, chosen in runs(sequence[of_camera]):
            time_s[of_camera[chosen]] += before_s
            before_s = time_s[of_camera[chosen]].max()
    return person, camera, time_s
