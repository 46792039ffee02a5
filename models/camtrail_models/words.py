"""Visual words: which colours lie in each stripe of a body.

The vocabulary is fixed, so words can be compared whatever embedder a box runs.
"""

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Integers, Picture
from camtrail_wire.records import COLOURS, STRIPES, WORDS, Colour

_GREYS: tuple[tuple[int, Colour], ...] = (  # the brightest value of each
    (40, "black"),
    (80, "black"),
    (130, "grey"),
    (185, "grey"),
    (255, "white"),
)
_HUES: tuple[tuple[int, Colour, Colour, Colour], ...] = (  # last hue of 180; dark, pale, vivid
    (13, "red", "pink", "red"),
    (26, "brown", "brown", "orange"),
    (40, "green", "yellow", "yellow"),
    (75, "green", "green", "green"),
    (100, "green", "green", "green"),
    (117, "blue", "blue", "blue"),
    (135, "blue", "blue", "blue"),
    (157, "purple", "purple", "purple"),
    (179, "red", "pink", "pink"),
)
_RED_BELOW_ZERO = 6  # hues are turned by this much, so that red does not straddle the ends
_NAMES: list[Colour] = [name for _, name in _GREYS] + [name for hue in _HUES for name in hue[1:]]
_NAMED = np.equal.outer(_NAMES, COLOURS)
_STRIKING = np.where(np.arange(WORDS) < len(_GREYS), 1, 3)  # a hue outweighs more grey
_WIDTH, _HEIGHT = 16, 48
_TORSO, _LEGS = slice(2, 4), slice(5, 7)


def _weights() -> Floats:
    """Stripes overlap, to allow for a loose box. The sides, mostly background, count less."""
    rows = (np.arange(_HEIGHT) + 0.5) / _HEIGHT * STRIPES - 0.5
    down = np.exp(-0.5 * ((rows - np.arange(STRIPES)[:, None]) / 0.55) ** 2)
    across = np.exp(-0.5 * (np.linspace(-1, 1, _WIDTH) / 0.38) ** 2)
    weights: Floats = (down[:, :, None] * across).reshape(STRIPES, -1).astype(np.float32)
    shares: Floats = weights / weights.sum(axis=1, keepdims=True)
    return shares


_WEIGHTS = _weights()
_ONE_HOT = np.eye(WORDS, dtype=np.float32)


def visual_words(crop: Picture) -> Floats:
    """For each stripe, the share of each word. All zero in a colourless picture."""
    small = cv2.resize(crop, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
    words = _pixel_words(np.asarray(small, np.uint8))
    if words is None:
        return np.zeros((STRIPES, WORDS), np.float32)
    shares: Floats = _WEIGHTS @ _ONE_HOT[words]
    return shares


def leading_colours(pixels: Picture, groups: Integers, count: int) -> Integers | None:
    """For each group of pixels, the place in `COLOURS` that a witness would remember it by."""
    words = _pixel_words(pixels[None])
    if words is None:
        return None
    tallies = np.bincount(groups * WORDS + words, minlength=count * WORDS).reshape(count, WORDS)
    leading: Integers = (tallies @ (_NAMED * _STRIKING[:, None])).argmax(axis=1)
    return leading


def _pixel_words(picture: Picture) -> Integers | None:
    hue, saturation, value = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV).reshape(-1, 3).astype(int).T
    chroma = saturation * value // 255
    if chroma.max() < 5:  # infrared shows how cloth reflects, not its colour
        return None
    grey = np.searchsorted([last for last, _ in _GREYS], value)
    tint = np.searchsorted([hue[0] for hue in _HUES], (hue + _RED_BELOW_ZERO) % 180)
    tone = np.where(value < 120, 0, np.where(saturation < 110, 1, 2))
    return np.where((chroma < 22) | (saturation < 42), grey, len(_GREYS) + 3 * tint + tone)


def colour_shares(words: Floats) -> list[dict[Colour, float]]:
    """For the upper and the lower body, the share of each colour that a witness would name."""
    return [
        dict(zip(COLOURS, (words[stripes].mean(axis=0) @ _NAMED).tolist(), strict=True))
        for stripes in (_TORSO, _LEGS)
    ]
