"""One call of the detector for all the regions of a picture, packed side by side."""

import numpy as np

from camtrail_edge.regions import Region
from camtrail_models.arrays import Floats, Picture
from camtrail_models.boxes import crop
from camtrail_models.detector import PADDING, Detections, Detector, resized
from camtrail_models.grid import STRIDES

CUT_PIXELS = 2
SHRINKINGS = 1.0, 0.95, 0.9
LEAST_SHRUNK_HEIGHT = 120  # the people in a lower tile have no pixel to spare

Pair = tuple[int, int]


def pack(sizes: list[Pair]) -> tuple[list[Pair], Pair]:
    """The top left corner for each width and height, and the size of a canvas that holds them."""
    least = _rounded_up(max(height for _, height in sizes))
    heights = range(least, 2 * least + 2 * STRIDES[-1], STRIDES[-1]) if sizes[1:] else [least]
    packings = [_side_by_side(sizes, height) for height in heights]
    return min(packings, key=lambda packing: packing[1][0] * packing[1][1])


def _side_by_side(sizes: list[Pair], canvas_height: int) -> tuple[list[Pair], Pair]:
    """The widest go first. Each takes the first gap that fits, and leaves two smaller gaps."""
    corners, right = [(0, 0)] * len(sizes), 0
    gaps: list[tuple[int, int, int, int]] = []  # left, top, width, height
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        width, height = sizes[index]
        for gap in gaps:
            if width <= gap[2] and height <= gap[3]:
                gaps.remove(gap)
                break
        else:
            gap = right, 0, width, canvas_height
            right += width
        corners[index] = left, top = gap[:2]
        gaps.append((left + width, top, gap[2] - width, height))
        gaps.append((left, top + height, gap[2], gap[3] - height))
    return corners, (_rounded_up(right), canvas_height)


def _rounded_up(pixels: int) -> int:
    return pixels + -pixels % STRIDES[-1]


def _fitted(wanted: Floats) -> tuple[list[Pair], list[Pair], Pair]:
    """Sizes, corners and canvas. Slightly smaller tiles may spare it a whole row of cells."""

    def packed(share: float) -> tuple[float, list[Pair], list[Pair], Pair]:
        shrunk = np.where(wanted[:, 1:] > LEAST_SHRUNK_HEIGHT, wanted * share, wanted)
        sizes = [(max(1, round(x)), max(1, round(y))) for x, y in shrunk.tolist()]
        corners, canvas = pack(sizes)
        return canvas[0] * canvas[1] / share**2, sizes, corners, canvas

    return min(map(packed, SHRINKINGS))[1:]


def detect_in(detector: Detector, picture: Picture, regions: list[Region]) -> Detections:
    """What is wholly inside any of the regions, in the pixels of `picture`."""
    if detector.fixed_size:
        return detector.detect(picture, 1)
    sources = np.rint([region[:4] for region in regions]).astype(int)
    wanted = (sources[:, 2:] - sources[:, :2]) * [[region.zoom] for region in regions]
    sizes, corners, (width, height) = _fitted(wanted)
    canvas = np.full((height, width, 3), PADDING[0], np.uint8)
    for source, size, (left, top) in zip(sources.tolist(), sizes, corners, strict=True):
        canvas[top : top + size[1], left : left + size[0]] = resized(crop(picture, source), size)
    places = np.hstack([corners, np.add(corners, sizes)])
    return _put_back(detector.detect(canvas, 1), places, sources, picture.shape[1::-1])


def _put_back(
    found: Detections, places: Floats, sources: Floats, size: tuple[int, ...]
) -> Detections:
    centres = (found.boxes[:, None, :2] + found.boxes[:, None, 2:]) / 2
    rows, tiles = np.nonzero(((places[:, :2] <= centres) & (centres < places[:, 2:])).all(axis=2))
    corners, place, source = (
        each.reshape(-1, 2, 2) for each in (found.boxes[rows], places[tiles], sources[tiles])
    )
    corners = np.minimum(np.maximum(corners, place[:, :1]), place[:, 1:])
    # What a region's inner edge cuts through would get a box of the wrong size.
    cut = (np.abs(corners - place) < CUT_PIXELS) & (source != ((0, 0), size))
    scale = (source[:, 1:] - source[:, :1]) / (place[:, 1:] - place[:, :1])
    boxes = (source[:, :1] + (corners - place[:, :1]) * scale).reshape(-1, 4)
    whole = Detections(boxes, found.scores[rows], found.kinds[rows])[~cut.any(axis=(1, 2))]
    return whole.one_for_each_object()
