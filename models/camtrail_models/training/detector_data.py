"""Training scenes: mosaics of labelled pictures at CCTV sizes, with walkers pasted in."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Floats, Mask, Picture
from camtrail_models.boxes import areas, crop, intersections
from camtrail_models.grid import cells
from camtrail_models.training.camera_effects import degrade
from camtrail_models.training.labelled_pictures import LabelledPicture, read_source
from camtrail_models.training.recipe import BoxSource
from camtrail_wire.kinds import KINDS

LEAST_HEIGHT = 20
THERMAL_CHANCE = 0.03
# A source that does not label a kind seldom shows it, unless that kind is people.
UNLABELLED_TRUST = {kind: 0.02 if kind == "person" else 0.4 for kind in KINDS}


@dataclass
class Scene:
    pixels: Picture
    objects: Floats  # rows of kind and corners
    trust: Floats  # for each cell and kind: how far "no label" means "nothing there"

    @property
    def side(self) -> int:
        return len(self.pixels)

    def cells_inside(self, box: Floats) -> Mask:
        grid = cells(self.side, self.side)
        centres = grid[:, :2] + grid[:, 2:] / 2
        return np.asarray(((centres >= box[:2]) & (centres < box[2:])).all(1))


class Scenes:
    def __init__(self, data: Path, sources: list[BoxSource]) -> None:
        self._sources = []
        for source in sources:
            every = read_source(data, source)
            taught = [picture for picture in every if not picture.is_held_out] or every
            self._sources.append([picture for picture in taught for _ in range(_worth(picture))])
        self._shares = np.array([s.share for s in sources]) / sum(s.share for s in sources)
        self._walkers = [
            (picture, outline)
            for pictures in self._sources
            for picture in dict.fromkeys(pictures)
            for kind, outline in picture.shapes
            if KINDS[kind] == "person" and _is_whole_and_upright(outline)
        ]

    def draw(self, side: int, random: np.random.Generator) -> Scene:
        scene = Scene(
            np.zeros((side, side, 3), np.uint8),
            np.zeros((0, 5), np.float32),
            np.ones((len(cells(side, side)), len(KINDS)), np.float32),
        )
        for tile in _tiles(side, random):
            pictures = self._sources[random.choice(len(self._sources), p=self._shares)]
            self._fill(scene, tile, pictures[random.integers(len(pictures))], random)
        if self._walkers and random.random() < 0.45:
            self._paste_group(scene, random)
        if random.random() < THERMAL_CHANCE:  # where people are bright and daylight is dark
            scene.pixels = degrade(~scene.pixels, random, cast=0, grey=1)
        else:
            scene.pixels = degrade(scene.pixels, random, cast=0.06, grey=0.1)
        return scene

    def _fill(
        self, scene: Scene, tile: Floats, picture: LabelledPicture, random: np.random.Generator
    ) -> None:
        """Show `picture` in `tile`, zoomed so that one of its objects has a likely size."""
        extent, room = np.array(picture.pixels.shape[1::-1]), tile[2:] - tile[:2]
        zoom, focus = random.uniform(0.4, 1.2), random.random(2) * extent
        if len(picture.objects):
            box = picture.objects[random.integers(len(picture.objects)), 1:]
            zoom = _likely_height(1.1 * room[1], random) / max(box[3] - box[1], box[2] - box[0], 1)
            focus = (box[:2] + box[2:]) / 2 if random.random() < 0.85 else focus
        stretch = np.array([picture.source.squeezed * np.exp(random.normal(0, 0.12)), 1])
        zoom = max(min(zoom, 1.6), 0.85 * (room / extent / stretch).max())
        size = np.maximum(extent * stretch * zoom, 8).astype(int)
        pixels = cv2.resize(
            cv2.pyrDown(picture.pixels) if zoom < 0.5 else picture.pixels, tuple(size)
        )
        slack = room - size
        wish = room * random.uniform(0.25, 0.75, 2) - focus * size / extent
        shift = np.clip(wish, np.minimum(slack, 0), np.maximum(slack, 0)).round()
        boxes = picture.objects[:, 1:] * np.tile(size / extent, 2) + np.tile(shift, 2)
        move = np.column_stack([np.eye(2), shift])
        view = cv2.warpAffine(
            pixels, move, tuple(room.astype(int)), flags=cv2.INTER_NEAREST, borderValue=(114,) * 3
        )
        if random.random() < 0.5:
            view, boxes[:, [2, 0]] = cv2.flip(view, 1), room[0] - boxes[:, [0, 2]]
        left, top, right, bottom = tile.astype(int)
        scene.pixels[top:bottom, left:right] = view
        labelled = picture.source.kinds.values()
        trust = [1.0 if kind in labelled else UNLABELLED_TRUST[kind] for kind in KINDS]
        scene.trust[scene.cells_inside(tile)] = trust
        self._label(scene, picture.objects[:, 0], boxes + np.tile(tile[:2], 2), tile)

    def _label(self, scene: Scene, kinds: Floats, boxes: Floats, within: Floats) -> None:
        """Add the boxes. Specks and slivers count neither as objects nor as background."""
        seen = np.clip(boxes, np.tile(within[:2], 2), np.tile(within[2:], 2))
        size = seen[:, 2:] - seen[:, :2]
        whole = size.prod(1) > 0.25 * (boxes[:, 2:] - boxes[:, :2]).prod(1)
        clear = whole & (size.min(1) >= 3) & (size.max(1) >= 10)
        for box in seen[~clear]:
            scene.trust[scene.cells_inside(box)] = 0
        added = np.column_stack([kinds, seen])[clear]
        scene.objects = np.concatenate([scene.objects, added], dtype=np.float32)

    def _paste_group(self, scene: Scene, random: np.random.Generator) -> None:
        """Stand a few people close together, back to front, so that they hide one another."""
        height = _likely_height(0.8 * scene.side, random)
        whole = np.array([0.0, 0, scene.side, scene.side])
        centre = random.uniform(0.15, 0.85, 2) * scene.side
        spots = centre + random.normal(0, (0.55, 0.22), (random.integers(1, 6), 2)) * height
        for spot in spots[spots[:, 1].argsort()]:
            picture, outline = self._walkers[random.integers(len(self._walkers))]
            cutout = _cut_out(picture, outline, height * random.uniform(0.85, 1.15), random)
            size = np.array(cutout.shape[1::-1])
            corner = (spot - size / 2).round()
            box = np.concatenate([corner, corner + size])
            hidden = intersections(box[None], scene.objects[:, 1:]) / areas(scene.objects[:, 1:])
            if (hidden > 0.7).any() or not intersections(box[None], whole[None]).any():
                continue
            layer, behind = crop(cutout, whole - np.tile(corner, 2)), crop(scene.pixels, box)
            cover = layer[..., 3].astype(np.float32) / 255
            behind[:] = cv2.blendLinear(layer[..., :3].copy(), behind, cover, 1 - cover)
            person = np.array([float(KINDS.index("person"))])
            self._label(scene, person, box[None], whole)


def _worth(picture: LabelledPicture) -> int:
    """Pictures of people on their feet are drawn more often than portraits."""
    sizes = [np.ptp(points, axis=0) for kind, points in picture.shapes if KINDS[kind] == "person"]
    return 1 + min(4, 2 * sum(int(tall > max(1.9 * wide, 0.08)) for wide, tall in sizes))


def _likely_height(most: float, random: np.random.Generator) -> float:
    return float(LEAST_HEIGHT * (most / LEAST_HEIGHT) ** random.random() ** 0.8)


def _tiles(side: int, random: np.random.Generator) -> list[Floats]:
    """The whole scene, two columns or four quarters."""
    x, y = random.integers(side * 3 // 8, side * 5 // 8, 2)
    layouts = [
        [(0, 0, side, side)],
        [(0, 0, x, side), (x, 0, side, side)],
        [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)],
    ]
    return [np.array(tile, float) for tile in layouts[random.choice(3, p=(0.3, 0.35, 0.35))]]


def _is_whole_and_upright(outline: Floats) -> bool:
    """An outline that fills most of its box is cut off by something, or is no single walker."""
    width, height = np.ptp(outline, axis=0)
    if len(outline) < 20 or outline.min() < 0.01 or outline.max() > 0.99:
        return False
    filled = cv2.contourArea(outline.astype(np.float32)) / (width * height)
    return bool(height > 0.18 and height > 2.3 * width and 0.4 < filled < 0.75)


def _cut_out(
    picture: LabelledPicture, outline: Floats, height: float, random: np.random.Generator
) -> Picture:
    """The person inside `outline`, `height` pixels tall, with an alpha channel."""
    points = (outline * picture.pixels.shape[1::-1]).round().astype(np.int32)
    left, top, width, tall = cv2.boundingRect(points)
    cover = np.zeros((tall, width), np.uint8)
    cv2.fillPoly(cover, [points - (left, top)], (255,))
    dimmed = cv2.convertScaleAbs(
        picture.pixels[top : top + tall, left : left + width], alpha=random.uniform(0.45, 1.1)
    )
    aspect = width / tall * picture.source.squeezed * random.uniform(0.85, 1.15)
    size = (max(4, round(height * aspect)), round(height))
    cutout = cv2.resize(np.dstack([dimmed, cover]), size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.flip(cutout, 1) if random.random() < 0.5 else cutout, np.uint8)
