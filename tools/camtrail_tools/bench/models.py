"""The bundled models on their own."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial

import av
import cv2
import numpy as np

from camtrail_models.arrays import Picture
from camtrail_models.detector import Detector
from camtrail_models.pictures import read_picture
from camtrail_tools.bench.bench import Bench, Row
from camtrail_tools.bench.peers import peer_manifest
from camtrail_wire.kinds import KINDS

SIDE = 416


def speed(bench: Bench) -> Iterator[Row]:
    cv2.setNumThreads(1)
    with av.open(bench.shared / "footage/pets/view1.mp4") as video:
        frame: Picture = np.asarray(
            next(video.decode(video=0)).to_ndarray(format="bgr24"), np.uint8
        )
    detectors = Detector(), Detector(peer_manifest("yolox_nano", bench.shared, bench.scratch))
    zoom = SIDE / max(frame.shape)
    times_ms = [_milliseconds(partial(each.detect, frame, zoom)) for each in detectors]
    yield Row("detector", f"ms for a pets frame at {SIDE}", *times_ms)
    times_ms = [_milliseconds(partial(each.embed, frame[:128, :64])) for each in bench.embedders]
    yield Row("embedder", "ms for a crop", *times_ms)


def accuracy(bench: Bench) -> Iterator[Row]:
    coco, detector, found = bench.folder("coco"), Detector(), {}
    for path in coco.glob("images/*/*.jpg"):
        picture = read_picture(path)
        every = detector.detect(picture, SIDE / max(picture.shape), floor=0.02)
        people = every[every.kinds == KINDS.index("person")]
        found[path.name] = np.column_stack([people.boxes, people.scores]).tolist()
    (saved := bench.scratch / "coco.json").write_text(json.dumps(found))
    ours, peer = (bench.score("score_detector.py", coco, *more)["AP50"] for more in ([saved], []))
    yield Row("COCO val2017", f"person AP50 at {SIDE}", ours, peer)

    saved = bench.scratch / "market.npz"
    np.savez(saved, names=[path.name for path in bench.market], vectors=list(bench.market.values()))
    figures = bench.score("score_reid.py", bench.folder("Market-1501-v15.09.15"), saved)
    yield Row("Market-1501", "rank-1", figures["rank1"])
    yield Row("Market-1501", "mAP", figures["mAP"])


def _milliseconds(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(100):
        began_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - began_s)
    return round(1000 * float(np.median(times_s)), 1)
