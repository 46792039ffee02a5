"""Looking at a running central from outside: its catalogue, its processes and its API."""

import itertools
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.service import LEARNING_NICENESS
from camtrail_central.tracks import track_id
from camtrail_models.arrays import Floats
from camtrail_tools.simulator.boxes import Boxes, Camera
from camtrail_tools.simulator.rush import Passage
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError


@dataclass(frozen=True, slots=True)
class Sample:
    """Each backlog is the age of the oldest thing that waits, in seconds."""

    at_s: float
    backlogs_s: dict[str, float]
    cpu_s: float
    memory_mb: float
    learning_mb: float
    """Apart from the rest, since it comes and goes."""


class Gauges:
    def __init__(self, archive: Archive, boxes: Boxes, process: int) -> None:
        self._archive, self._boxes, self._process = archive, boxes, process
        self._reached: dict[str, dict[int, float]] = {"catalogue": {}, "index": {}}
        self._queued_s: dict[int, float] = {}
        self.samples: list[Sample] = []

    def sample(self) -> None:
        ask, now_s = self._archive.catalogue.execute, (utc_ms() - self._boxes.zero_ms) / 1000
        query = "SELECT day, revision, indexed FROM shards ORDER BY day DESC"
        day, noted, indexed = ask(query).fetchone()
        with self._archive.shard(day) as shard:
            stored = shard.execute("SELECT value FROM revision").fetchone()[0]
        queued = (row[0] for row in ask("SELECT track FROM unmatched"))
        self._queued_s = {track: self._queued_s.get(track, now_s) for track in queued}
        backlogs_s = {
            "delivery": self._boxes.longest_wait_s(),
            "catalogue": self._behind_s("catalogue", stored, noted, now_s),
            "matching": now_s - min(self._queued_s.values(), default=now_s),
            "index": self._behind_s("index", stored, indexed, now_s),
            "rules": self._rules_behind_s(),
        }
        self.samples.append(Sample(now_s, backlogs_s, *_usage(self._process).tolist()))

    def _behind_s(self, stage: str, stored: int, reached: int, now_s: float) -> float:
        """Since the first sample that saw a revision which the stage has yet to reach."""
        seen = {stored: now_s} | self._reached[stage]
        self._reached[stage] = {each: at_s for each, at_s in seen.items() if each > reached}
        return now_s - min(self._reached[stage].values(), default=now_s)

    def _rules_behind_s(self) -> float:
        """From the end of the oldest footage that waits. A box holds the last 5 s back."""
        query = "SELECT coalesce(min(until_ms), ?) FROM unwatched"
        now_ms = utc_ms()
        return (
            float(now_ms - self._archive.catalogue.execute(query, (now_ms,)).fetchone()[0]) / 1000
        )


def _usage(process: int) -> Floats:
    """The last three figures of a `Sample`, for a process and all that it has started."""
    usage = np.zeros(3)
    with suppress(FileNotFoundError, ProcessLookupError):  # a thread may end meanwhile
        folder = Path(f"/proc/{process}")
        fields = (folder / "stat").read_text().rpartition(")")[2].split()
        usage[0] = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        memory_kb = int((folder / "status").read_text().split("RssAnon:")[1].split()[0])
        usage[2 if int(fields[16]) == LEARNING_NICENESS else 1] = memory_kb / 1000
    for children in Path(f"/proc/{process}").glob("task/*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):
            usage += sum(map(_usage, map(int, children.read_text().split())))
    return usage


class Handoffs:
    """How long after a box first shows somebody the catalogue says who they are, and if rightly."""

    def __init__(self, archive: Archive, boxes: Boxes, cameras: list[Camera]) -> None:
        self._archive, self._boxes, self._cameras = archive, boxes, cameras
        self._epochs: dict[str, int] = {}
        self._unnumbered: list[tuple[Passage, int]] = []
        self._shown_ms: dict[int, int] = {}
        self.journeys: dict[int, list[int]] = {}
        """The true tracks of each person."""
        self._before: dict[int, int] = {}
        self._delays_s: list[float] = []
        self.right_at_once: list[bool] = []

    def look(self) -> None:
        self._take_arrivals()
        earlier = [self._before[track] for track in self._shown_ms]
        people, now_ms = self._archive.people_of([*self._shown_ms, *earlier]), utc_ms()
        for track in self._shown_ms.keys() & people.keys():
            self._delays_s.append((now_ms - self._shown_ms.pop(track)) / 1000)
            self.right_at_once.append(people[track] == people.get(self._before[track]))

    def _take_arrivals(self) -> None:
        arrived = self._unnumbered
        arrived += [self._boxes.arrived.popleft() for _ in range(len(self._boxes.arrived))]
        if any(self._cameras[each.camera].epoch.id not in self._epochs for each, _ in arrived):
            day = self._archive.catalogue.execute("SELECT max(day) FROM shards").fetchone()[0]
            with self._archive.shard(day) as shard:
                self._epochs = dict(map(tuple, shard.execute("SELECT id, number FROM epochs")))
        self._unnumbered = []
        for passage, shown_ms in arrived:
            if (number := self._epochs.get(self._cameras[passage.camera].epoch.id)) is None:
                self._unnumbered.append((passage, shown_ms))
                continue
            track = track_id(number, passage.number)
            if journey := self.journeys.setdefault(passage.person, []):
                self._before[track], self._shown_ms[track] = journey[-1], shown_ms
            journey.append(track)

    @property
    def delays_s(self) -> list[float]:
        """Those that are still undecided count with the time that they have waited."""
        return self._delays_s + [(utc_ms() - each) / 1000 for each in self._shown_ms.values()]

    def precision_and_recall(self) -> tuple[float, float]:
        """A handoff is right only if it leads to that person's very next track."""
        real = {pair for own in self.journeys.values() for pair in itertools.pairwise(own)}
        query = f"SELECT person, track FROM sightings WHERE track {AMONG} ORDER BY person, start_ms"
        tracks = among([track for own in self.journeys.values() for track in own])
        rows = self._archive.catalogue.execute(query, tracks)
        made = {(a[1], b[1]) for a, b in itertools.pairwise(rows) if a[0] and a[0] == b[0]}
        return len(made & real) / max(len(made), 1), len(made & real) / max(len(real), 1)


class Client:
    def __init__(self, port: int, token: str, track: int) -> None:
        self._port, self._token = port, token
        self._searches: dict[str, tuple[str, dict[str, Any]]] = {
            "by words": ("phrase", {"text": "person in a blue top with a bag"}),
            "by example": ("example", {"example": {"track": track}}),
            "for two who meet": ("phrase", {"text": "two people meet"}),
        }

    def post(self, route: str, body: object) -> bytes:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        connection = HTTPConnection("127.0.0.1", self._port, timeout=120)
        try:
            connection.request("POST", f"/api/{route}", json.dumps(body), headers)
            answer = connection.getresponse()
            if answer.status >= 300:
                raise CamtrailError(f"/api/{route} answered {answer.read()[:300]!r}.")
            return answer.read()
        finally:
            connection.close()

    def searching(self, until_s: float, pause_s: float) -> dict[str, float]:
        """The median milliseconds of each search, taken in turn until that monotonic time."""
        times_s: dict[str, list[float]] = {name: [] for name in self._searches}
        while time.monotonic() < until_s or not all(times_s.values()):
            for name, (route, body) in self._searches.items():
                began_s = time.monotonic()
                self.post(f"search/{route}", body)
                times_s[name].append(time.monotonic() - began_s)
                time.sleep(pause_s)
        return {name: round(1000 * float(np.median(own)), 1) for name, own in times_s.items()}
