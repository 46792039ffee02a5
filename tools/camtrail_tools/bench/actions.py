"""The graphs that raise events, at the score at which they do, on labels and on real video."""

import csv
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from camtrail_central.archive.shard import open_shard, read_tracks, shard_files
from camtrail_central.index.extraction import extract
from camtrail_central.index.index import Index
from camtrail_central.index.segment import Segment
from camtrail_central.search.graph.form import read_graph
from camtrail_central.tracks import Track
from camtrail_tools.bench.activities import Found, matched
from camtrail_tools.bench.bench import START, Bench, Row, percent
from camtrail_tools.encounters.labels import Clip
from camtrail_tools.encounters.sources import read_sources

EVENT_SCORE = 0.5
SLACK_MS = 2000
COST_OF_AN_ALARM_AN_HOUR = 0.005
SOURCES = {  # those whose labels can tell a true one from a false one
    "people_meet": ("MEVA", "CAVIAR", "ETH"),
    "people_split_up": ("MEVA", "CAVIAR", "ETH"),
    "people_embrace": ("MEVA", "CAVIAR", "ETH"),
    "person_runs": ("MEVA", "CAVIAR", "ETH"),
    "object_put": ("MEVA", "CAVIAR"),
}
FOOTAGE = ("umn", "campus", "pets", "terrace", "caviar", "intel")
UMN_FRAME_MS = 1000 / 30
CAMPUS_SPANS_MS = {"people_meet": (0, 36_000), "people_split_up": (36_000, 48_000)}


@dataclass(slots=True)
class Tally:
    labelled: int = 0
    right: int = 0
    false: int = 0
    hours: float = 0

    def add(self, name: str, clip: Clip, found: list[Found]) -> None:
        """A happening is found once. A second event for it is a false alarm."""
        known = [each for each in clip.happenings if each.name == name]
        left = [each for each in known if each.sure]
        self.labelled, self.hours = self.labelled + len(left), self.hours + clip.hours
        for event in found:
            covering = [each for each in known if each.covers(*event, SLACK_MS)]
            if fresh := [each for each in covering if each in left]:
                left.remove(fresh[0])
                self.right += 1
            elif not covering or any(each.sure for each in covering):
                self.false += 1


def events(tracks: list[Track]) -> dict[str, list[Found]]:
    index = Index([Segment.of(extract(tracks, [], Index([]).history, described=False))])
    return {name: matched(index, read_graph(name), EVENT_SCORE) for name in SOURCES}


def on_labels(bench: Bench) -> Iterator[Row]:
    yield from scored(read_sources(bench.shared / "labels", held_out=True))


def scored(sources: dict[str, list[Clip]]) -> Iterator[Row]:
    found = {source: [events(clip.tracks) for clip in clips] for source, clips in sources.items()}
    for name, telling in SOURCES.items():
        case, total = f"{name}, held out", Tally()
        for source in telling:
            own = Tally()
            for clip, each in zip(sources[source], found[source], strict=True):
                own.add(name, clip, each[name])
                total.add(name, clip, each[name])
            if own.labelled:
                yield Row(case, f"found in {source}, of {own.labelled}", own.right)
            yield Row(case, f"false alarms in {own.hours:.2f} h of {source}", own.false)
        recall, hourly = total.right / total.labelled, total.false / total.hours
        alarms = total.right + total.false
        yield Row(case, "precision", percent(total.right / alarms) if alarms else None)
        yield Row(case, f"recall, of {total.labelled}", percent(recall))
        yield Row(case, f"false alarms an hour, in {total.hours:.1f} h", round(hourly, 2))
        yield Row(case, "cost", round(1 - recall + COST_OF_AN_ALARM_AN_HOUR * hourly, 3))


def on_video(bench: Bench) -> Iterator[Row]:
    for folder in FOOTAGE:
        site = bench.indexed(*sorted((bench.shared / "footage" / folder).glob("*.mp4")))
        tracks = []
        for file in shard_files(site / "central"):
            with closing(open_shard(file)) as shard:
                tracks += read_tracks(shard, [r[0] for r in shard.execute("SELECT id FROM tracks")])
        yield from _in_footage(bench, folder, tracks)


def _in_footage(bench: Bench, folder: str, tracks: list[Track]) -> Iterator[Row]:
    found, zero_ms = events(tracks), round(1000 * START.timestamp())
    yield from (Row(folder, name, len(each)) for name, each in found.items())
    if folder == "campus":
        for name, (since_ms, until_ms) in CAMPUS_SPANS_MS.items():
            timely = [since_ms <= start_ms - zero_ms <= until_ms for start_ms, *_ in found[name]]
            yield Row(folder, f"{name}, {since_ms // 1000}-{until_ms // 1000} s", int(sum(timely)))
    if folder == "umn":
        camera_of = {track.id: track.camera for track in tracks}
        for row in csv.DictReader((bench.shared / "footage/umn/events.csv").read_text().split()):
            frames = [
                1 + (start_ms - zero_ms) / UMN_FRAME_MS
                for start_ms, _, own in found["person_runs"]
                if camera_of[min(own)] == row["clip"]
            ]
            case, since = f"umn {row['clip']}", int(row["first_frame_after_cut"])
            yield Row(case, "runs before the running", int(sum(frame < since for frame in frames)))
            first = min((round(frame) for frame in frames if frame >= since), default=None)
            yield Row(case, f"first run's frame (begins {since}-{row['caption_first']})", first)
