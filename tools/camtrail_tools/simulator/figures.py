"""Drawing a walking figure."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Picture

Bgr = tuple[float, ...]

_TOPS = (
    (40, 40, 190),
    (170, 90, 30),
    (50, 190, 220),
    (60, 130, 50),
    (228, 228, 228),
    (135, 55, 115),
    (30, 110, 230),
    (38, 36, 36),
    (170, 150, 235),
    (190, 180, 70),
)
_TROUSERS = (
    (90, 55, 35),
    (32, 30, 30),
    (120, 155, 175),
    (105, 105, 105),
    (150, 110, 70),
    (40, 60, 85),
    (50, 75, 55),
)
_SKINS = ((150, 180, 225), (110, 145, 195), (70, 100, 145), (55, 75, 110))
_HAIRS = ((25, 25, 28), (30, 45, 70), (70, 130, 170), (35, 30, 45))
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, slots=True)
class Outfit:
    top: Bgr
    trousers: Bgr
    skin: Bgr
    hair: Bgr
    long_sleeves: bool

    @classmethod
    def of(cls, person: int, seed: int) -> Self:
        """The first seventy people all dress differently."""
        random = np.random.default_rng([seed, 2, person])
        top, trousers = _TOPS[(person + seed) % len(_TOPS)], _TROUSERS[person % len(_TROUSERS)]
        skin, hair = _SKINS[random.integers(len(_SKINS))], _HAIRS[random.integers(len(_HAIRS))]
        return cls(top, trousers, skin, hair, random.random() < 0.6)


def draw_figure(
    picture: Picture, box: Floats, outfit: Outfit, phase: float, heading: float
) -> None:
    """`box` is in pixels, `phase` is the stride's in radians, and `heading` is 1 for rightward."""
    tall = box[3] - box[1]
    origin = np.array([(box[0] + box[2]) / 2, box[1]])

    def blob(points: list[tuple[float, float]], colour: Bgr, light: float = 1.0) -> None:
        """Points are in body heights from the crown."""
        at = (origin + np.array(points) * (heading * tall, tall)) * 2**_SUBPIXEL_BITS
        shade = [light * channel for channel in colour]
        cv2.fillPoly(picture, [at.astype(np.int32)], shade, cv2.LINE_AA, _SUBPIXEL_BITS)

    def oval(x: float, y: float, wide: float, high: float, colour: Bgr, light: float = 1.0) -> None:
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        blob([(x + wide * np.cos(a), y + high * np.sin(a)) for a in angles], colour, light)

    def limb(joints: list[tuple[float, float, float]], colour: Bgr, light: float) -> None:
        """Joints are x, y and half the width. One side is in shade."""
        front = [(x + half, y) for x, y, half in joints]
        blob(front + [(x - half, y) for x, y, half in reversed(joints)], colour, 0.72 * light)
        blob(front + [(x - 0.3 * half, y) for x, y, half in reversed(joints)], colour, light)

    def leg(side: float, light: float) -> None:
        swing = side * np.sin(phase)
        knee, ankle = 0.04 * side + 0.06 * swing + 0.015, 0.04 * side + 0.11 * swing
        limb(
            [(0.04 * side, 0.48, 0.056), (knee, 0.73, 0.04), (ankle, 0.96, 0.028)],
            outfit.trousers,
            light,
        )
        oval(ankle + 0.018, 0.975, 0.05, 0.023, (28, 28, 30))

    def arm(side: float, light: float) -> None:
        swing = -side * np.sin(phase)
        elbow = (0.122 * side + 0.02 * swing, 0.36, 0.026)
        wrist = (0.125 * side + 0.05 * swing + 0.01, 0.5, 0.018)
        limb([elbow, wrist], outfit.top if outfit.long_sleeves else outfit.skin, light)
        limb([(0.085 * side, 0.175, 0.02), (0.103 * side, 0.22, 0.033), elbow], outfit.top, light)
        oval(wrist[0], 0.52, 0.019, 0.03, outfit.skin, light)

    arm(1, 0.8)
    leg(1, 0.8)
    leg(-1, 1.0)
    limb([(0.005, 0.11, 0.024), (0, 0.17, 0.027)], outfit.skin, 0.9)
    limb(
        [(0, 0.15, 0.035), (0, 0.185, 0.1), (0, 0.3, 0.093), (0, 0.42, 0.086), (0, 0.52, 0.098)],
        outfit.top,
        1.0,
    )
    arm(-1, 0.9)
    oval(0.002, 0.058, 0.052, 0.058, outfit.hair)
    oval(0.014, 0.085, 0.04, 0.05, outfit.skin)
    for eye in (0.008, 0.038):
        oval(eye, 0.074, 0.007, 0.005, outfit.hair)


def line_up(seed: int) -> tuple[Picture, Floats]:
    """Four people side by side before a plain wall, and their boxes."""
    picture = np.full((360, 640, 3), 190, np.uint8)
    picture[200:] = 140
    boxes = np.array([[left, 90.0, left + 72, 290] for left in range(60, 600, 150)])
    for person, box in enumerate(boxes):
        draw_figure(picture, box, Outfit.of(person, seed), 0.9 + person, 1 - person % 2 * 2)
    return picture, boxes
