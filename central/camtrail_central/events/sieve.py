"""Telling cheaply which of the tracks that are shown could matter to a standing search."""

from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np

from camtrail_central.archive.live import Shown
from camtrail_central.index import rows
from camtrail_central.index.rows import ShelfName
from camtrail_central.motion.running import may_run
from camtrail_central.search.graph.form import Node
from camtrail_central.search.graph.nodes import LEAST_FIT, attribute_tables, between
from camtrail_models.arrays import Floats
from camtrail_wire.records import COLOURS
from camtrail_wire.vectors import unit

RUN_MS = 3000  # a run is told within this of its first steps
MOST_ALIKE = 8

Probes = Callable[[ShelfName], list[Floats]]
"""The looks that a rule is after, as they would lie on that shelf."""


class NodeSieve:
    """A match scores no more than any node of it fits, so that must reach `least`."""

    def __init__(self, node: Node, least: float) -> None:
        self._node, self._least = node, LEAST_FIT if node.optional else least
        tables = {name: table.tolist() for name, table in attribute_tables(node)}
        self._worn = [
            (half, dict(zip(COLOURS, tables[half], strict=False)), tables[half][rows.UNKNOWN])
            for half in ("upper", "lower")
            if half in tables
        ]
        self._bag = np.array(tables["bag"]) if "bag" in tables else None

    def passed(self, shown: list[Shown], unseen_ms: int) -> list[Shown]:
        """`unseen_ms` is the most of any track that has come since they were last sifted."""
        node = self._node
        shown = [each for each in shown if each.piece.kind in node.kind]
        if node.camera:
            shown = [each for each in shown if each.epoch.camera in node.camera]
        if shown and (self._worn or self._bag is not None or node.min_seconds):
            shown = list(compress(shown, np.prod(list(self._fits(shown)), axis=0) >= self._least))
        if shown and set(node.action) == {"runs"}:
            paths = [each.path for each in shown]
            aspects = np.array([each.piece.width / each.piece.height for each in shown])
            shown = list(compress(shown, may_run(paths, aspects, unseen_ms + RUN_MS, self._least)))
        return shown

    def _fits(self, shown: list[Shown]) -> Iterator[Floats]:
        """A track whose look has not been shown may have any."""
        looks = [each.last_described for each in shown]
        for half, fits, untold in self._worn:
            yield np.array([fits.get(getattr(k, half), untold) if k else 1.0 for k in looks])
        if self._bag is not None:
            chances = np.array([-1 if k is None or k.bag is None else k.bag for k in looks], float)
            yield np.where(chances < 0, 1, self._bag[rows.SHARE.code(chances)])
        if self._node.min_seconds:
            ages_s = np.array([each.end_ms - each.first_ms for each in shown]) / 1000
            yield between(1.05 * ages_s, self._node.min_seconds, None)  # the index rounds them


def most_alike(shown: list[Shown], probes: Probes) -> list[Shown]:
    """The few that look most like what is wanted. Among hundreds, a true match is one of those."""
    shelves: dict[tuple[str, bool, int], list[tuple[Shown, bytes]]] = {}
    for each in shown:
        if look := each.last_described:
            key = look.model, not any(look.words), len(look.vector)
            shelves.setdefault(key, []).append((each, look.vector))
    found = []
    for (model, colourless, size), own in shelves.items():
        wanted = probes(ShelfName("person", rows.LOOK + model, colourless))
        if wanted := [vector for vector in wanted if len(vector) == size]:
            packed = np.frombuffer(b"".join(vector for _, vector in own), np.int8)
            cosines = unit(packed.reshape(-1, size).astype(np.float32)) @ np.transpose(wanted)
            found += [own[at][0] for at in np.argsort(-cosines.max(axis=1))[:MOST_ALIKE]]
    return found
