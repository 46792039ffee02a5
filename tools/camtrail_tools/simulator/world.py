"""Cameras joined by corridors, and the people who walk through them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from camtrail_models.arrays import Floats

PREFIX = "generated-"
WIDTH, HEIGHT = 640, 360
DOORS = np.array([(-0.05, 0.78), (1.05, 0.68), (0.5, 0.44)])  # feet at the left, right and far ones
LEFT, RIGHT, FAR = range(3)
HORIZON = 0.02
HEIGHT_PER_DEPTH = 0.48
TRANSIT_SPREAD = 0.25
DAWDLERS = 0.04  # the share of passages that take several times as long


class Door(NamedTuple):
    camera: int
    side: int


@dataclass(frozen=True, slots=True)
class Visit:
    """One person crossing one view."""

    person: int
    camera: int
    start_s: float
    end_s: float
    route: Floats
    """Three feet, of a curve from the first toward the second to the third."""
    stature: float

    def boxes(self, times_s: Floats) -> Floats:
        """In fractions of the frame, and not cut to it."""
        gone = ((times_s - self.start_s) / (self.end_s - self.start_s))[:, None]
        first, bend, last = self.route
        x, y = ((1 - gone) ** 2 * first + 2 * gone * (1 - gone) * bend + gone**2 * last).T
        tall = self.stature * HEIGHT_PER_DEPTH * (y - HORIZON)
        half = 0.18 * tall * HEIGHT / WIDTH
        return np.column_stack([x - half, y - tall, x + half, y])

    def seen(self, fps: float) -> tuple[Floats, Floats]:
        """The numbers, from 1, of the frames that show most of the person, and the box in each."""
        frames = np.arange(np.ceil(self.start_s * fps), self.end_s * fps) + 1
        boxes = self.boxes((frames - 1) / fps)
        inside = np.abs(boxes[:, 0] + boxes[:, 2] - 1) < 1
        return frames[inside], np.clip(boxes[inside], 0, 1)


class World:
    """Cameras stand in a row. Some far doors are joined too, and the others lead outdoors."""

    def __init__(self, cameras: int, seed: int, longest_transit_s: float = 60) -> None:
        self.seed = seed
        self.names = [f"{PREFIX}{n:0{len(str(cameras))}}" for n in range(1, cameras + 1)]
        random = np.random.default_rng([seed, 0])
        pairs = [(Door(n, RIGHT), Door(n + 1, LEFT)) for n in range(cameras - 1)]
        joined = random.permutation(cameras)[: cameras // 4 * 2].reshape(-1, 2).tolist()
        pairs += [(Door(a, FAR), Door(b, FAR)) for a, b in joined]
        self.corridors: dict[Door, tuple[Door, float]] = {}
        """Where each door leads, and the median time that it takes."""
        for a, b in pairs:
            median_s = longest_transit_s * 8 ** -random.random()
            self.corridors[a], self.corridors[b] = (b, median_s), (a, median_s)

    def walk(
        self, people: int, visits_each: float, seconds: float, day: int = 0, crossing_s: float = 7
    ) -> list[Visit]:
        """Everybody sets off within `seconds`. The visits come in the order that they begin."""
        random = np.random.default_rng([self.seed, 1, day])
        doors = [Door(n, side) for n in range(len(self.names)) for side in range(len(DOORS))]
        entrances = [door for door in doors if door not in self.corridors]
        counts = 1 + random.multinomial(round(people * (visits_each - 1)), np.ones(people) / people)
        visits = []
        for person, count in enumerate(counts.tolist(), 1):
            door = entrances[random.integers(len(entrances))]
            time_s = seconds * (person - random.random()) / people
            stature, pace = random.normal(1, 0.05), random.normal(1, 0.08)
            for left in reversed(range(count)):
                others = [Door(door.camera, side) for side in range(3) if side != door.side]
                onward = [way for way in others if way in self.corridors]
                ways = (onward or [door]) if left else others
                way = ways[random.integers(len(ways))]
                route = np.array([DOORS[door.side], (0.5, 0.8), DOORS[way.side]])
                route += random.normal(0, 1, (3, 2)) * [(0.005, 0.02), (0.1, 0.07), (0.005, 0.02)]
                end_s = time_s + crossing_s / pace
                visits.append(Visit(person, door.camera, time_s, end_s, route, stature))
                if way not in self.corridors:
                    break
                door, median_s = self.corridors[way]
                delay = random.uniform(2, 6) if random.random() < DAWDLERS else 1
                time_s = end_s + delay * median_s / pace * random.lognormal(0, TRANSIT_SPREAD)
        return sorted(visits, key=lambda visit: visit.start_s)


def truth(visits: list[Visit], camera: int, fps: float, frames: int) -> Floats:
    """MOTChallenge rows for one camera."""
    rows = [np.zeros((0, 6))]
    for visit in (visit for visit in visits if visit.camera == camera):
        numbers, boxes = visit.seen(fps)
        pixels = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]) * (
            WIDTH,
            HEIGHT,
            WIDTH,
            HEIGHT,
        )
        rows.append(np.column_stack([numbers, np.full(len(numbers), visit.person), pixels]))
    table = np.vstack(rows)
    table = table[table[:, 0] <= frames]
    return table[np.lexsort((table[:, 1], table[:, 0]))]
