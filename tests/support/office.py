"""A stage on which the rules run: over what is stored, or second by second as a box shows it."""

from contextlib import closing
from datetime import datetime

import numpy as np
from msgspec import Raw

from camtrail_central.archive import indexer
from camtrail_central.archive.reader import Archive
from camtrail_central.events import alert_views, desk, views
from camtrail_central.events.forms import Rule
from camtrail_central.events.watcher import Watcher
from camtrail_central.notices import feed
from camtrail_central.people import upkeep
from camtrail_central.search.scope import Budget
from camtrail_central.tracks import track_id
from camtrail_central.views import to_ms
from camtrail_wire.messages import Epoch, Live, encode
from camtrail_wire.path import Path
from camtrail_wire.records import Change, Piece, Watched
from support.records import NOON_MS
from support.stage import SIZES, Stage

BAG = (0.49, 0.66, 0.52, 0.70)
OWNER = [(0, 0.02, 0.7), (5, 0.48, 0.7), (9, 0.48, 0.7), (15, 0.99, 0.7)]
"""They are well away from `BAG` at about 13 s."""
YARD = {"type": "intrusion", "area": {"camera": "hall", "corners": [(0.4, 0.6), (0.6, 0.8)]}}
GATE = {"type": "crossing", "line": {"camera": "hall", "points": [(0.3, 0.9), (0.3, 0.5)]}}


def seconds(text):
    return (to_ms(datetime.fromisoformat(text)) - NOON_MS) / 1000


def change(time_s, box=BAG, appeared=True, **more):
    return Change(NOON_MS + round(1000 * time_s), box, appeared, **more)


class Office(Stage):
    def __init__(self, folder):
        super().__init__(folder)
        self.live = self.enter_context(closing(Archive(folder)))
        self.watcher, self._live_watcher = (
            Watcher(archive, self._keeper, self._threads, self._portrait)
            for archive in (self.archive, self.live)
        )

    def _portrait(self, picture):
        return self.portraits(picture)

    def rule(self, name, **fields):
        upkeep.settle(self.archive)
        desk.save(self.archive, self.watcher, name, Rule.model_validate(fields))
        # The stage is in the past, and a rule alerts only from when it was armed.
        self.archive.catalogue.execute("UPDATE rules SET since_ms = 0")

    def events(self, *kinds):
        upkeep.settle(self.archive)
        self.watcher.watch_stored(set(), Budget())
        return views.latest_events(self.archive, views.EventFilters(kinds=kinds), -1)[::-1]

    def alerts(self):
        return alert_views.latest_alerts(self.archive, [], 100)[::-1]

    def notices(self):
        return [notice.type for notice in feed.after(self.archive.catalogue, 0)]

    def show(self, records, camera="hall"):
        epoch, bodies = Epoch(camera, "one"), [Raw(encode(record)) for record in records]
        self.live.live.show(Live(epoch, 0, bodies), self._writer.number(epoch))
        self._live_watcher.watch_live()

    def commit(self, records, camera="hall"):
        """While central is running."""
        self.send(*records, camera=camera)
        indexer.catch_up(self.live)
        self.watcher.watch_stored({camera}, Budget())

    def play(self, people, until_s, facts=(), camera="hall", each_second=lambda _now_s: None):
        """As a live box does. `facts` pairs the second at which each is known with the fact."""
        epoch, committed_s = Epoch(camera, "one"), -1
        paths = {next(self._numbers): _path(stops) for stops in people}
        for now_s in range(1, until_s + 1):
            news = [fact for at_s, fact in facts if at_s == now_s]
            if news or now_s - committed_s >= 15 or now_s == until_s:
                edge_s = now_s if now_s == until_s else max(now_s - 5, committed_s)
                self.send(*news, *_records(paths, committed_s, edge_s), camera=camera)
                committed_s = edge_s
                indexer.catch_up(self.archive)
                self.watcher.watch_stored({camera}, Budget())
            self.show(_records(paths, committed_s, now_s), camera)
            each_second(now_s)
        return [track_id(self._writer.number(epoch), number) for number in paths]


def filmed(people, after_s, until_s):
    """The records of that time. `people` gives the stops of each track, by its number."""
    return list(_records({n: _path(stops) for n, stops in people.items()}, after_s, until_s))


def walker(start_s, y=0.7, took_s=10):
    return [(start_s, 0.01, y), (start_s + took_s, 0.99, y)]


def armed(office, name, watch, **more):
    office.watch(0, 0, source="camera")
    office.rule(name, **{"watch": watch, "alert": {}} | more)


def _path(stops):
    known_s, *places = np.array(stops, float).T
    times_s = np.arange(known_s[0], known_s[-1] + 0.1, 0.25)
    (x, y), (width, height) = (
        (np.interp(times_s, known_s, each) for each in places),
        SIZES["person"],
    )
    times_ms = np.rint(1000 * times_s).astype(np.int64)
    boxes = np.column_stack([x - width / 2, y - height, x + width / 2, y]).clip(0, 1)
    return Path(NOON_MS + times_ms, times_ms // 10 + 1, boxes)


def _records(paths, after_s, until_s):
    after_ms, until_ms = NOON_MS + 1000 * after_s, NOON_MS + 1000 * until_s
    for number, path in paths.items():
        if len(part := path[(path.times_ms > after_ms) & (path.times_ms <= until_ms)]):
            ended = bool(path.times_ms[-1] <= until_ms)
            yield Piece(number, "person", "film", 1600, 900, part.pack(), ended)
    yield Watched("film", max(after_ms, NOON_MS), until_ms, 100 * until_s + 1, "camera")
