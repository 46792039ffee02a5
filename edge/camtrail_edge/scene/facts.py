"""Atoms and facts, held until they are committed."""

import numpy as np

from camtrail_edge.scene.atoms import AtomMaker
from camtrail_edge.scene.changes import Changes, Inspect, People
from camtrail_edge.scene.door import DoorWatch
from camtrail_models.arrays import Picture
from camtrail_wire.atoms import Postings
from camtrail_wire.records import Atoms, Fact, Record
from camtrail_wire.setups import Polygon


class SceneFacts:
    def __init__(self, shape: tuple[int, ...], doors: dict[str, Polygon]) -> None:
        self._atoms, self._changes = AtomMaker(), Changes(shape)
        self._doors = [DoorWatch(*door) for door in doors.items()]
        self._postings: list[tuple[int, Postings]] = []
        self.news: list[Fact] = []
        """Unlike tracks, facts are never revised, so they need not be held back."""

    def glance(self, time_ms: int, grey: Picture) -> None:
        self._atoms.glance(time_ms, grey)

    def stir(self, time_ms: int, grey: Picture, mask: Picture, colour: Picture) -> None:
        if postings := self._atoms.update(time_ms, grey, mask, colour):
            self._postings.append((time_ms, postings))

    def update(self, time_ms: int, grey: Picture, people: People, inspect: Inspect) -> None:
        self.news += self._changes.update(time_ms, grey, people, inspect)
        for door in self._doors:
            self.news += door.update(time_ms, grey, np.vstack([people.moved, people.unmoved]))

    def durable(self, until_ms: int) -> list[Record]:
        """The news, and the atoms up to `until_ms`. The caller commits them."""
        due = [postings for time_ms, postings in self._postings if time_ms <= until_ms]
        del self._postings[: len(due)]
        news, self.news = self.news, []
        return [*news, Atoms(*Postings.joined(due).pack())] if due else [*news]
