"""Keeping the rules running.

Rules that alert run on the provisional tracks, as soon as a camera shows them. Every rule then runs
on what was committed, which settles the events, and is all that happens for recordings.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache, partial

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.events import alerts, forms, store
from camtrail_central.events.finder import WINDOW_MS, Finder, windows
from camtrail_central.events.findings import Finding
from camtrail_central.events.incidents import LATE_MS
from camtrail_central.events.recent import Recent
from camtrail_central.events.recorder import Recorder
from camtrail_central.events.rounds import Rounds, Turn
from camtrail_central.events.rulebook import OutdatedError, Rulebook
from camtrail_central.events.rules import Standing
from camtrail_central.events.scenes import Scenes, Span
from camtrail_central.events.searches import Searches, is_local, reach_ms
from camtrail_central.fleet.status import Silence
from camtrail_central.index.index import Index
from camtrail_central.index.keeper import Keeper
from camtrail_central.search.scope import Budget
from camtrail_central.search.searcher import Portraits
from camtrail_wire.database import transaction

_LIKENED = forms.ExampleWatch | forms.PictureWatch
ON_SHOWN = forms.GraphWatch | forms.PhraseWatch | _LIKENED | forms.PutWatch | forms.DrawnWatch
"""Atoms are not shown before they are committed, and the unusual needs whole tracks."""
AT_FACTS = forms.ThingWatch | forms.NoEntryWatch | forms.ViewWatch
LATE_FACTS = 5  # in a round, so that one box's backlog holds up no other's alert
_NEVER_MS = 10**11  # in 1973

Fact = tuple[str, int, int]
"""Its camera, its time, and how far that camera had been watched at the last try."""


class Watcher:
    """For one thread."""

    def __init__(
        self, archive: Archive, keeper: Keeper, executor: Executor, portraits: Portraits
    ) -> None:
        self._archive, self._catalogue, self._keeper = archive, archive.catalogue, keeper
        self._scenes, self._book = Scenes(archive), Rulebook(archive.catalogue)
        searches = Searches(archive, keeper, executor, portraits)
        self._finder, self._recent = Finder(self._scenes, searches), Recent(self._scenes, keeper)
        self._rounds = Rounds(self._finder, searches, self._recent)
        self._recorder = Recorder(self._scenes, self._book)
        self._seen_ms: dict[str, int] = {}
        self._tried_ms: dict[tuple[str, int], int] = {}

    def watch_live(self) -> None:
        self._round(self._watch_shown)
        alerts.wake(self._archive)

    def watch_stored(self, live: set[str], budget: Budget) -> None:
        """Work off the queue, latest first. The facts of `live` cameras are not its job."""
        self._round(lambda: self._watch_queued(live, budget))

    def watch_silence(self, silences: list[Silence], now_ms: int) -> None:
        self._round(lambda: self._recorder.record_silences(silences, now_ms))
        self._round(lambda: self._recorder.alert_to_ongoing(now_ms))

    def _round(self, work: Callable[[], None]) -> None:
        """It begins again if a rule changes meanwhile."""
        while True:
            self._scenes.refresh()
            self._book.refresh()
            with suppress(OutdatedError):
                return work()

    def _watch_shown(self) -> None:
        glimpses = self._scenes.glimpses
        fresh = {name: g for name, g in glimpses.items() if g.time_ms != self._seen_ms.get(name)}
        armed = [
            standing
            for standing in self._book.rules
            if standing.rule.alert and isinstance(standing.rule.watch, ON_SHOWN)
        ]
        if self._archive.live.is_crowded:
            turns = self._rounds.due(armed)
        else:
            turns = self._all_at_once(armed, {name for name in fresh if fresh[name].tracks})
        for standing, find in turns:
            found = self._book.tried(standing.name, find)
            self._recorder.record(standing, found or [], settled=False)
        self._decide(self._live_facts(set(fresh)))
        self._seen_ms = {name: glimpse.time_ms for name, glimpse in glimpses.items()}

    def _all_at_once(self, armed: list[Standing], busy: set[str]) -> Iterator[Turn]:
        """They share one index of the cameras that have news."""
        glimpses = self._scenes.glimpses
        times_ms = [glimpses[name].time_ms for name in busy] or [0]
        span_ms = min(times_ms), max(times_ms)
        armed = [standing for standing in armed if not busy.isdisjoint(standing.cameras or busy)]
        wide = any(
            isinstance(s.rule.watch, forms.PhraseWatch) or (s.graph and not is_local(s.graph))
            for s in armed
        )
        described = any(standing.compares_looks for standing in armed)
        since_ms = span_ms[0] - max((reach_ms(standing.graph) for standing in armed), default=0)
        index = cache(
            partial(self._recent.index, set(glimpses) if wide else busy, since_ms, described)
        )
        for standing in armed:
            yield standing, partial(self._finder.in_tracks, standing, busy, span_ms, index)

    def _watch_queued(self, live: set[str], budget: Budget) -> None:
        facts = (fact for fact in self._undecided() if fact[0] not in live)
        self._decide(fact for fact in facts if not budget.spent())
        query = "SELECT * FROM unwatched WHERE id <= ? ORDER BY rule NOTNULL, until_ms DESC LIMIT 1"
        last = self._catalogue.execute("SELECT max(id) FROM unwatched").fetchone()[0]
        index = cache(partial(self._keeper.renewed, self._archive))
        while not budget.spent() and (head := self._catalogue.execute(query, (last,)).fetchone()):
            floor_ms = head["until_ms"] - WINDOW_MS
            rows = self._catalogue.execute(
                "SELECT * FROM unwatched WHERE id <= ? AND rule IS ? AND until_ms > ?",
                (last, head["rule"], floor_ms),
            ).fetchall()
            spans_ms: dict[str, Span] = {}
            for _, camera, since_ms, until_ms, _ in rows:
                old_ms = spans_ms.get(camera, (since_ms, until_ms))
                spans_ms[camera] = max(min(since_ms, old_ms[0]), floor_ms), max(until_ms, old_ms[1])
            find = self._finder.in_history if head["rule"] else self._finder.in_tracks
            for cameras, span_ms in _batches(spans_ms):
                for standing in self._book.rules:
                    if head["rule"] in (None, standing.name):
                        work = partial(find, standing, cameras, span_ms, index)
                        found = self._book.tried(standing.name, work)
                        self._recorder.record(standing, found or [], settled=True)
            with transaction(self._catalogue):
                self._book.require_current()
                ids = among([row["id"] for row in rows])
                self._catalogue.execute(
                    f"DELETE FROM unwatched WHERE id {AMONG} AND since_ms >= ?", (*ids, floor_ms)
                )
                self._catalogue.execute(
                    f"UPDATE unwatched SET until_ms = ? WHERE id {AMONG}", (floor_ms, *ids)
                )
                for camera, span_ms in () if head["rule"] else spans_ms.items():
                    store.drop_unconfirmed(self._catalogue, camera, span_ms)

    def trial(
        self,
        standing: Standing,
        cameras: set[str],
        span_ms: Span,
        budget: Budget,
    ) -> list[Finding]:
        """What a rule would have found. Nothing is stored."""
        index, found = cache(self._whole_index), []
        query = "SELECT camera FROM footage WHERE end_ms >= ? AND start_ms <= ?"
        for window_ms in reversed(windows(span_ms)):
            watched = cameras & {row[0] for row in self._catalogue.execute(query, window_ms)}
            if watched and not budget.spent():
                found += self._finder.in_history(standing, watched, window_ms, index)
        within = [f for f in found if f.end_ms >= span_ms[0] and f.start_ms <= span_ms[1]]
        return standing.as_events(within)

    def check(self, standing: Standing) -> None:
        """Raises CamtrailError if the rule cannot run."""
        cameras = set(self._archive.cameras(enrolled=True))
        index = self._whole_index
        self._finder.in_tracks(standing, cameras, (_NEVER_MS, _NEVER_MS), index)

    def _whole_index(self) -> Index:
        with self._archive.whole() as whole:
            return self._keeper.current(whole)

    def _undecided(self) -> list[Fact]:
        return list(map(tuple, self._catalogue.execute("SELECT * FROM undecided ORDER BY time_ms")))

    def _live_facts(self, fresh: set[str]) -> list[Fact]:
        """Those that are new, and those of which there may be news."""
        glimpses, due, late = self._scenes.glimpses, list[Fact](), list[Fact]()
        for fact in self._undecided():
            camera, time_ms, tried_ms = fact
            if camera in glimpses and (camera in fresh or not tried_ms):
                is_late = not tried_ms and time_ms < glimpses[camera].time_ms - LATE_MS
                (late if is_late else due).append(fact)
        return due + late[:LATE_FACTS]

    def _decide(self, facts: Iterable[Fact]) -> None:
        rules = [each for each in self._book.rules if isinstance(each.rule.watch, AT_FACTS)]
        for camera, time_ms, tried_ms in facts:
            reached_ms = self._scenes.watched_until(camera, time_ms)
            if tried_ms and reached_ms == self._tried_ms.get((camera, time_ms), tried_ms):
                continue
            decided = True
            for standing in rules:
                work = partial(self._finder.at_fact, standing, camera, time_ms)
                found, final = self._book.tried(standing.name, work) or ([], True)
                self._recorder.record(standing, found, settled=True)
                decided &= final
            key = "WHERE camera = ? AND time_ms = ?"
            if decided:
                with transaction(self._catalogue):
                    self._book.require_current()
                    self._catalogue.execute(f"DELETE FROM undecided {key}", (camera, time_ms))
                self._tried_ms.pop((camera, time_ms), None)
                continue
            if not tried_ms or camera not in self._scenes.glimpses:
                self._catalogue.execute(
                    f"UPDATE undecided SET tried_ms = ? {key}", (reached_ms, camera, time_ms)
                )
            self._tried_ms[camera, time_ms] = reached_ms


def _batches(spans_ms: dict[str, Span]) -> list[tuple[set[str], Span]]:
    """Cameras that have about as much waiting go together, so that one backlog widens no other."""
    groups: dict[int, dict[str, Span]] = defaultdict(dict)
    for camera, span_ms in spans_ms.items():
        groups[(span_ms[1] - span_ms[0]) // 120_000][camera] = span_ms
    return [
        (set(own), (min(a for a, _ in own.values()), max(b for _, b in own.values())))
        for own in groups.values()
    ]
