"""What one crop, or a track's crops together, say of a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from camtrail_models.arrays import Floats
from camtrail_models.words import colour_shares
from camtrail_wire.records import Colour
from camtrail_wire.vectors import unit

UNMISTAKABLE_SHARE = 0.6

Chances = dict[Colour, float]


@dataclass(frozen=True, slots=True, eq=False)
class Description:
    vector: Floats
    words: Floats
    colours: tuple[Chances, Chances]
    """Of the upper and the lower body, among the colours that the embedder was taught, if any."""
    bag: float | None
    """The chance that they carry one, if the embedder can tell."""

    @classmethod
    def blend(cls, parts: Sequence[Self], weights: Sequence[float]) -> Self:
        shares = np.divide(weights, sum(weights))

        def half(at: int) -> Chances:
            names = parts[0].colours[at]
            return {n: float(np.dot(shares, [p.colours[at][n] for p in parts])) for n in names}

        return cls(
            unit(shares @ np.array([part.vector for part in parts])),
            np.average([part.words for part in parts], axis=0, weights=shares),
            (half(0), half(1)),
            None if parts[0].bag is None else float(shares @ np.array([p.bag for p in parts])),
        )

    @property
    def upper(self) -> Colour | None:
        return self._colour(0)

    @property
    def lower(self) -> Colour | None:
        return self._colour(1)

    def _colour(self, half: int) -> Colour | None:
        """The embedder allows for the light. The pixels speak for colours that it never met."""
        if not self.words.any():
            return None
        counted, learned = colour_shares(self.words)[half], self.colours[half]
        leading = max(counted, key=counted.__getitem__)
        if not learned or (leading not in learned and counted[leading] >= UNMISTAKABLE_SHARE):
            return leading
        return max(learned, key=learned.__getitem__)
