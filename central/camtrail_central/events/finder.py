"""Running rules over a window of footage, or at a fact. Live data and history both come here."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from camtrail_central.cameras import views
from camtrail_central.events import drawn, elevator, forms, things
from camtrail_central.events.findings import Finding
from camtrail_central.events.rules import Standing
from camtrail_central.events.scenes import Scenes, Span
from camtrail_central.events.searches import CONTEXT_MS, Searched, Searches
from camtrail_central.index.index import Index
from camtrail_central.motion.cells import within
from camtrail_central.search.saved import DOORS, tidy
from camtrail_wire.clock import EVER_MS

WINDOW_MS = 3_600_000
_TROUBLES = {
    "covered": "the camera is covered, or sees nothing",
    "blurred": "the picture is out of focus",
    "moved": "the camera has been moved",
    "swapped": "the picture is not this camera's own view",
}


def windows(span_ms: Span) -> list[Span]:
    starts_ms = range(span_ms[0], span_ms[1] + 1, WINDOW_MS)
    return [(start_ms, min(start_ms + WINDOW_MS, span_ms[1])) for start_ms in starts_ms]


class Finder:
    def __init__(self, scenes: Scenes, searches: Searches) -> None:
        self.scenes, self._searches = scenes, searches
        self._catalogue = scenes.archive.catalogue
        self._searched: dict[tuple[str, int], things.Searched] = {}

    def in_tracks(
        self, standing: Standing, cameras: set[str], span_ms: Span, index: Callable[[], Index]
    ) -> list[Finding]:
        watch, cameras = standing.rule.watch, cameras & (standing.cameras or cameras)
        if isinstance(watch, Searched) and cameras:
            found = list(self._searches.run(standing, watch, index(), cameras, span_ms))
            if isinstance(watch, forms.PutWatch):
                found = [replace(each, subject="") for each in found]
        elif isinstance(watch, forms.DrawnWatch):
            found = [f for camera in cameras for f in self._drawn(standing, watch, camera, span_ms)]
        else:
            return []
        return self._counting(standing, found)

    def at_fact(self, standing: Standing, camera: str, time_ms: int) -> tuple[list[Finding], bool]:
        """What has come of the facts of that time, and whether that is final."""
        watch, found, decided = standing.rule.watch, list[Finding](), True
        if not standing.watches(camera):
            return found, decided
        if isinstance(watch, forms.ThingWatch):
            outcomes = list(self._things(standing, watch, camera, time_ms))
            found = [finding for finding, _ in outcomes if finding]
            decided = all(final for _, final in outcomes)
        elif isinstance(watch, forms.NoEntryWatch):
            decided = self.scenes.watched_until(camera, time_ms) >= time_ms + elevator.VERDICT_MS
            found = list(self._no_entries(watch, camera, time_ms)) if decided else []
        elif isinstance(watch, forms.ViewWatch):
            found = list(self._troubles(camera, time_ms))
        return self._counting(standing, found), decided

    def in_history(
        self, standing: Standing, cameras: set[str], span_ms: Span, index: Callable[[], Index]
    ) -> list[Finding]:
        found = self.in_tracks(standing, cameras, span_ms, index)
        if not isinstance(standing.rule.watch, forms.SearchWatch | forms.DrawnWatch):
            for camera in filter(standing.watches, cameras):
                for time_ms in self.scenes.fact_times(camera, span_ms):
                    found += self.at_fact(standing, camera, time_ms)[0]
        return found

    def _counting(self, standing: Standing, found: list[Finding]) -> list[Finding]:
        suspendable = standing.is_drawn or isinstance(standing.rule.watch, forms.ThingWatch)
        return [
            each
            for each in found
            if standing.rule.covers(each.camera, each.start_ms, each.end_ms)
            if not (
                suspendable and views.displaced(self._catalogue, each.camera, (each.start_ms,) * 2)
            )
        ]

    def _drawn(
        self, standing: Standing, watch: forms.DrawnWatch, camera: str, span_ms: Span
    ) -> Iterator[Finding]:
        since_ms, polygon, line = span_ms[0] - CONTEXT_MS, standing.polygon, standing.line
        if isinstance(watch, forms.CrowdingWatch):
            span_ms = since_ms - round(1000 * watch.for_s), span_ms[1]
            everybody = self.scenes.people(camera)(*span_ms)
            yield from drawn.crowds(everybody, span_ms, polygon, watch.people, watch.for_s)
            return
        for walk in self.scenes.walks(camera, watch.kind, since_ms, span_ms[1]):
            if isinstance(watch, forms.IntrusionWatch):
                found = drawn.intrusions(walk, polygon, watch.for_s)
            elif isinstance(watch, forms.FlowWatch):
                assert line is not None
                found = drawn.opposing(walk, line, polygon)
            else:
                assert line is not None
                ways = ("in", "out") if watch.direction == "both" else (watch.direction,)
                found = (f for f in drawn.crossings(walk, line) if f.details["direction"] in ways)
            yield from (each for each in found if each.end_ms >= since_ms)

    def _things(
        self, standing: Standing, watch: forms.ThingWatch, camera: str, time_ms: int
    ) -> Iterator[tuple[Finding | None, bool]]:
        wanted, people = not isinstance(watch, forms.RemovedWatch), self.scenes.people(camera)
        about = self.scenes.changes(
            camera, (time_ms - things.LONGEST_MS, time_ms + things.LONGEST_MS)
        )
        for change in (
            each for each in about if (each.time_ms, each.appeared) == (time_ms, wanted)
        ):
            foot = np.array([[change.box[[0, 2]].mean(), change.box[3]]])
            if not within(foot, standing.polygon)[0]:
                continue
            if (who := things.handler(change, about, people)) is None:
                continue
            if not isinstance(watch, forms.AbandonedWatch):
                why = "a thing was put down" if wanted else "a thing was taken away"
                finding = things.finding(change, (time_ms - things.AFTER_MS, time_ms), why, [who])
                yield replace(finding, subject="") if wanted else finding, True
                continue
            own = [
                timers
                for area, timers in standing.timers
                if area.camera == camera and within(foot, np.array(area.polygon))[0]
            ]
            timers = min(own or [watch], key=lambda each: (each.alarm_s, each.notice_s))
            gone_ms = min(
                (
                    each.time_ms
                    for each in about
                    if each.time_ms > time_ms and change.is_undone_by(each)
                ),
                default=time_ms + things.LONGEST_MS,
            )
            reached_ms = self.scenes.watched_until(camera, time_ms)
            searched = self._searched.setdefault((camera, time_ms), {})
            outcome, alarmed = things.abandonment(
                change, who, timers, people, min(gone_ms, reached_ms), searched
            )
            if final := alarmed or gone_ms <= reached_ms:
                del self._searched[camera, time_ms]
            yield outcome, final

    def _no_entries(
        self, watch: forms.NoEntryWatch, camera: str, time_ms: int
    ) -> Iterator[Finding]:
        for name, door in DOORS.in_camera(self._catalogue, camera).items():
            lately = self.scenes.doors(camera, (time_ms - elevator.LONGEST_OPEN_MS, time_ms))
            states = [(at_ms, state) for at_ms, which, state in lately if which == name]
            opened_ms = elevator.opened_ms(states)
            if opened_ms and states[-1][0] == time_ms and name in map(tidy, watch.doors or [name]):
                polygon, people = np.array(door.polygon), self.scenes.people(camera)
                yield from elevator.no_entries(name, polygon, (opened_ms, time_ms), people)

    def _troubles(self, camera: str, time_ms: int) -> Iterator[Finding]:
        """The one that begins at that time, and the one that ends at it."""
        for state, start_ms, end_ms in views.troubles(
            self._catalogue, camera, (time_ms - 1, time_ms)
        ):
            ongoing = end_ms == EVER_MS
            span_ms, why = (start_ms, start_ms if ongoing else end_ms), [_TROUBLES[state]]
            yield Finding(
                camera, *span_ms, state, why, kind=f"camera_{state}", details={"ongoing": ongoing}
            )
