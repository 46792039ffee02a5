"""What a cosine means in this camera, under this model."""

import numpy as np

from camtrail_models.arrays import Floats

MEMORY_SHOTS = 300
PRIOR_SHOTS = 5


class Likeness:
    """Learns how alike a shot is to its own track, and to other tracks in view at the time."""

    def __init__(self) -> None:
        self._means = [0.85, 0.55]
        self._variances = [0.08**2, 0.12**2]
        self._counts = [PRIOR_SHOTS] * 2

    def learn(self, cosine: float, *, same: bool) -> None:
        side = 0 if same else 1
        self._counts[side] = min(self._counts[side] + 1, MEMORY_SHOTS)
        error = cosine - self._means[side]
        self._means[side] += error / self._counts[side]
        self._variances[side] += (error**2 - self._variances[side]) / self._counts[side]

    def evidence(self, cosines: Floats | float) -> Floats:
        """Log likelihood ratio of "the same object" to "another"."""
        same, other = self._means
        slope = max(same - other, 0.0) / max(sum(self._variances) / 2, 0.03**2)
        return np.asarray(np.minimum(np.maximum(slope * (cosines - (same + other) / 2), -8), 8))

    def against(self, own: float, best_rival: float) -> float:
        """The same, where "another" is a stranger or the most alike of those about."""
        return float(self.evidence(own) - np.logaddexp(0, self.evidence(best_rival) - 1))
