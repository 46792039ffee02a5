"""Who is who, as the catalogue has it at the time of a search."""

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.index.index import NO_ROWS, Spans
from camtrail_central.index.segment import ranges
from camtrail_models.arrays import Integers


class CataloguedPeople:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._known: dict[int, int] = {}

    def of(self, tracks: Integers) -> Integers:
        distinct, places = np.unique(tracks, return_inverse=True)
        new = set(distinct.tolist()) - self._known.keys()
        self._known |= dict.fromkeys(new, 0) | self._archive.people_of(new)
        return np.array([self._known[track] for track in distinct.tolist()], np.int64)[places]

    def tracks(self, people: Integers) -> tuple[Integers, Spans]:
        query = (
            f"SELECT person, track, start_ms, end_ms FROM sightings WHERE person {AMONG} ORDER BY 1"
        )
        rows = self._archive.catalogue.execute(query, among(set(people.tolist())))
        person, *columns = np.array(list(map(tuple, rows)), np.int64).reshape(-1, 4).T
        self._known |= zip(columns[0].tolist(), person.tolist(), strict=True)
        which, at = ranges(person.searchsorted(people), person.searchsorted(people, "right"))
        return which, Spans(*(column[at] for column in columns))


class Strangers:
    """For an index with no catalogue, in which no two tracks are known to be one person."""

    def of(self, tracks: Integers) -> Integers:
        return np.zeros_like(tracks)

    def tracks(self, people: Integers) -> tuple[Integers, Spans]:
        return NO_ROWS, Spans(NO_ROWS, NO_ROWS, NO_ROWS)
