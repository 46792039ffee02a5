"""Events from real footage with default settings: left things, a drawn direction, and delay."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from datetime import datetime
from http.cookiejar import CookieJar
from itertools import product
from pathlib import Path
from typing import Any
from urllib.request import HTTPCookieProcessor, Request, build_opener

import numpy as np

from camtrail_central.motion.walks import spans
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, percent, run
from camtrail_tools.bench.footage import PETS_FPS, seconds_in
from camtrail_tools.bench.tracking import videos

QUIET_SCENES = ("pets", "terrace", "campus", "caviar", "intel")
BAG = np.array([450, 365, 505, 415]) / (720, 480, 720, 480)
ARROWS = {"rightward": (1, 0), "leftward": (-1, 0)}
SURELY, DOUBTFULLY = 2.0, 1.0  # body heights against the arrow
LINES_ACROSS = (0.2, 0.35, 0.5, 0.65, 0.8)
WATCH_S = 110

Event = dict[str, Any]


def _events(site: Path, *options: object) -> list[Event]:
    return list(json.loads(run(*CAMTRAIL, "events", "--json", "--site", site, *options).output))


def left_things(bench: Bench) -> Iterator[Row]:
    footage, kind = bench.shared / "footage", ("--kind", "abandoned_object")
    found = _events(bench.indexed(footage / "left-objects/video4.mp4"), *kind)
    at_bag = [each for each in found if np.abs(each["box"] - BAG).max() < 0.05]
    yield Row("video4", "abandoned objects", len(found))
    yield Row(
        "video4", "of those, at the bag and with an owner", sum(bool(e["person"]) for e in at_bag)
    )
    yield Row(
        "aban3",
        "abandoned objects",
        len(_events(bench.indexed(footage / "left-objects/aban3.mp4"), *kind)),
    )
    for scene in QUIET_SCENES:
        yield Row(
            scene, "abandoned objects", len(_events(bench.indexed(*videos(footage / scene)), *kind))
        )


def drawn_direction(bench: Bench) -> Iterator[Row]:
    """Each camera with an arrow each way. A stretch of doubtful length counts neither way."""
    scene = bench.shared / "footage/pets-split"
    site, tallies = bench.indexed(*videos(scene)), np.zeros(4, int)
    for video in videos(scene):
        truth = np.loadtxt(video.with_suffix(".gt.txt"), delimiter=",", usecols=range(6))
        out = site / "out"
        run(*CAMTRAIL, "export", "--out", out, "--site", site)
        ours = np.loadtxt(out / f"{video.stem}.txt", delimiter=",", usecols=range(6))
        for way in ARROWS.values():
            arrow = {
                "camera": video.stem,
                "points": [(0.5, 0.5), (0.5 + way[0] / 4, 0.5 + way[1] / 4)],
            }
            (file := site / "rule.json").write_text(
                json.dumps({"watch": {"type": "flow", "line": arrow}})
            )
            found = json.loads(
                run(*CAMTRAIL, "rules", "try", file, "--json", "--site", site).output
            )
            stretches = list(_against(truth, np.array(way)))
            hits = np.array([[_is_of(e, ours, rows) for rows, _ in stretches] for e in found], bool)
            hits = hits.reshape(len(found), len(stretches))
            sure = np.array([length >= SURELY for _, length in stretches], bool)
            tallies += (
                hits[:, sure].any(axis=0).sum(),
                sure.sum(),
                hits[:, sure].any(axis=1).sum(),
                (~hits.any(axis=1)).sum(),
            )
    caught, wanted, right, wrong = tallies.tolist()
    yield Row("pets-split", f"opposing flow, recall of {wanted}", percent(caught / wanted))
    yield Row(
        "pets-split",
        f"opposing flow, precision of {right + wrong}",
        percent(right / (right + wrong)),
    )


def _against(truth: np.ndarray, way: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Stretches of labelled tracks that head within 60 degrees of straight against the way."""
    for person in np.unique(truth[:, 1]):
        own = truth[truth[:, 1] == person]
        for rows in np.split(own, np.flatnonzero(np.diff(own[:, 0]) > 1) + 1):
            feet, at = rows[:, 2:4] + rows[:, 4:6] * (0.5, 1), np.arange(len(rows))
            steps = feet[np.minimum(at + 3, at[-1])] - feet[np.maximum(at - 3, 0)]
            for first, last in spans(-(steps @ way) > 0.5 * np.hypot(*steps.T)):
                length = np.hypot(*(feet[last] - feet[first])) / rows[first : last + 1, 5].mean()
                if length >= DOUBTFULLY:
                    yield rows[first : last + 1], float(length)


def _is_of(event: Event, ours: np.ndarray, rows: np.ndarray) -> bool:
    """For a second or more of the event, its person is where the labelled one is."""
    first, last = (1 + PETS_FPS * seconds_in(event[end]) for end in ("start", "end"))
    own = ours[(ours[:, 1] == event["person"]) & (ours[:, 0] >= first) & (ours[:, 0] <= last)]
    _, a, b = np.intersect1d(own[:, 0], rows[:, 0], return_indices=True)
    apart = np.abs(own[a, 2:4] + own[a, 4:6] / 2 - rows[b, 2:4] - rows[b, 4:6] / 2).max(axis=1)
    return bool((apart < 0.3 * rows[b, 5]).sum() >= PETS_FPS)


def delay(bench: Bench) -> Iterator[Row]:
    """From the frame in which somebody is clear of a line to the alert at a subscriber."""
    scene, site = bench.shared / "footage/pets-split", bench.scratch / "delay"
    command = [*CAMTRAIL, "run", *map(str, videos(scene)), "--site", str(site), "--port", "0"]
    delays_s = []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as running:
        try:
            assert running.stdout
            link = next(
                found[0] for line in running.stdout if (found := re.search(r"http\S+", line))
            )
            browser, api = build_opener(HTTPCookieProcessor(CookieJar())), link.split("/login")[0]
            browser.open(link)
            while len(json.load(browser.open(f"{api}/cameras"))) < len(videos(scene)):
                time.sleep(0.2)
            for name, rule in _lines(scene):
                browser.open(
                    Request(
                        f"{api}/rules/{name}",
                        json.dumps(rule).encode(),
                        {"Content-Type": "application/json"},
                        method="PUT",
                    )
                )
            since_s = time.time()
            for line in browser.open(f"{api}/notices"):
                if b'"alert.raised"' in line and line.startswith(b"data:"):
                    event = json.loads(line[5:])["data"]["event"]
                    if (end_s := datetime.fromisoformat(event["end"]).timestamp()) > since_s:
                        delays_s.append(time.time() - end_s)
                if time.time() > since_s + WATCH_S:
                    break
        finally:
            running.terminate()
    case = f"pets-split played live, {len(delays_s)} alerts"
    for name, share in (("median", 0.5), ("99th percentile", 0.99), ("worst", 1)):
        yield Row(
            case,
            f"s from the frame to the subscriber, {name}",
            round(float(np.quantile(delays_s, share)), 2),
        )


def _lines(scene: Path) -> Iterator[tuple[str, object]]:
    """An incident raises one alert, so there are many short lines, each with its own."""
    for video, across, down, way in product(
        videos(scene), LINES_ACROSS, range(2, 9), ("in", "out")
    ):
        line = {"camera": video.stem, "points": [(across, down / 10), (across, down / 10 + 0.1)]}
        watch = {"type": "crossing", "line": line, "direction": way}
        yield f"{video.stem}-{across}-{down}-{way}", {"watch": watch, "alert": {}}
