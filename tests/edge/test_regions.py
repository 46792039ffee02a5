"""Where the detector looks, and how those places share one call."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from camtrail_edge.mosaic import detect_in, pack
from camtrail_edge.regions import Region, plan_regions
from camtrail_edge.tracking.track import Point, Track
from camtrail_models.boxes import areas, intersections, overlaps
from camtrail_models.detector import Detector
from support.footage import pictures_of

SIZE = (1280, 720)
shapes = st.tuples(st.integers(0, 1200), st.integers(0, 700), *[st.integers(4, 300)] * 2)
boxes = st.lists(shapes, max_size=10).map(
    lambda each: np.reshape([(x, y, x + w, y + h) for x, y, w, h in each], (-1, 4)).clip(
        0, SIZE * 2
    )
)


def tracks(boxes):
    return [Track.begin(0, Point(0, 1, box.astype(float), 1.0)) for box in boxes]


@given(boxes, boxes)
def test_regions_hold_every_track_and_blob_and_cost_no_more_than_the_frame(known, blobs):
    regions = plan_regions(tracks(known), blobs.astype(float), SIZE, 0.4)
    places = np.reshape([region[:4] for region in regions], (-1, 4))
    for wanted, share in (known, 0.999), (blobs, 0.9):
        assert (intersections(wanted, places).max(axis=1, initial=0) >= share * areas(wanted)).all()
    assert sum(region.cost for region in regions) <= Region(0, 0, *SIZE, 0.4).cost


def test_near_person_is_shrunk_but_a_stray_blob_gets_the_full_zoom():
    near, far = np.array([[100.0, 100, 300, 650]]), np.array([[900.0, 50, 915, 90]])
    large, small = sorted(plan_regions(tracks(near), np.vstack([near, far]), SIZE, 0.4))
    assert large.zoom < 0.25
    assert small.zoom == 0.4


@given(st.lists(st.tuples(st.integers(1, 200), st.integers(1, 200)), min_size=1, max_size=20))
def test_packed_tiles_lie_on_the_canvas_and_never_overlap(sizes):
    corners, canvas = pack(sizes)
    places = np.hstack([corners, np.add(corners, sizes)])
    assert (places >= 0).all()
    assert (places[:, 2:] <= canvas).all()
    assert intersections(places, places).sum() == areas(places).sum()


def test_person_in_overlapping_regions_is_found_once_in_place_and_never_in_part(walkers):
    picture, detector = pictures_of(walkers[0])[20], Detector()
    whole = detector.detect(picture, 1)
    left, top, right, bottom = box = whole.boxes[whole.scores.argmax()]
    around = [Region(left - m, top - m, right + m, bottom + m, z) for m, z in ((15, 1), (30, 0.8))]
    half = Region(left - 20, top - 20, right + 20, (top + bottom) / 2, 1)
    found = detect_in(detector, picture, [Region(0, 0, 60, 40, 1), half, *around])
    (fit,) = overlaps(found[found.scores > 0.4].boxes, box[None])
    assert fit > 0.75
