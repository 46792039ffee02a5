"""Atoms and changes, held until they are committed."""

from camtrail_edge.scene.atoms import AtomMaker
from camtrail_edge.scene.changes import Changes
from camtrail_models.arrays import Floats, Picture
from camtrail_wire.atoms import Postings
from camtrail_wire.records import Atoms, Change, Record


class SceneFacts:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._atoms, self._changes = AtomMaker(), Changes(shape)
        self._held: list[tuple[int, Postings | Change]] = []

    def update(
        self, time_ms: int, grey: Picture, mask: Picture, colour: Picture, people: Floats
    ) -> None:
        if postings := self._atoms.update(time_ms, grey, mask, colour):
            self._held.append((time_ms, postings))
        self._held += [(time_ms, each) for each in self._changes.update(time_ms, grey, people)]

    def durable(self, until_ms: int) -> list[Record]:
        """What was found up to `until_ms`. The caller commits it."""
        due = [fact for time_ms, fact in self._held if time_ms <= until_ms]
        del self._held[: len(due)]
        postings = Postings.joined([fact for fact in due if isinstance(fact, Postings)])
        changes = [fact for fact in due if isinstance(fact, Change)]
        return [*changes, Atoms(*postings.pack())] if len(postings) else [*changes]
