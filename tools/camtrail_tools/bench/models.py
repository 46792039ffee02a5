"""The bundled models on their own."""

import json
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from camtrail_models.detector import Detector
from camtrail_models.pictures import read_picture
from camtrail_models.training.detector_scores import LEAST_SCORE, Outcome, outcome
from camtrail_tools.bench.bench import Bench, Row, milliseconds, percent
from camtrail_tools.bench.footage import boxes_in, pictures
from camtrail_tools.bench.peers import peer_manifest
from camtrail_wire.kinds import KINDS

SIDE = 416
FRAMES = 160  # of a video, evenly spread


def speed(bench: Bench) -> Iterator[Row]:
    cv2.setNumThreads(1)
    frame = next(pictures(bench.shared / "footage/pets/view1.mp4"))
    detectors = Detector(), Detector(peer_manifest("yolox_nano", bench.shared, bench.scratch))
    zoom = SIDE / max(frame.shape)
    times_ms = [milliseconds(partial(each.detect, frame, zoom), 300) for each in detectors]
    yield Row("detector", f"ms for a pets frame at {SIDE}", *times_ms)
    times_ms = [
        milliseconds(partial(each.describe, frame[:128, :64]), 300) for each in bench.embedders
    ]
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

    for name, video in (("pets", "pets/view1.mp4"), ("terrace c0", "terrace/c0.mp4")):
        yield Row(f"frames of {name}", f"person AP50 at {SIDE}", *_on_frames(bench, video))

    saved = bench.scratch / "market.npz"
    np.savez(saved, names=[path.name for path in bench.market], vectors=list(bench.market.values()))
    figures = bench.score("score_reid.py", bench.folder("Market-1501-v15.09.15"), saved)
    yield Row("Market-1501", "rank-1", figures["rank1"])
    yield Row("Market-1501", "mAP", figures["mAP"])


def _on_frames(bench: Bench, name: str) -> list[float]:
    video = bench.shared / "footage" / name
    truth = boxes_in(video.with_suffix(".gt.txt"))
    every = int(truth[:, 0].max()) // FRAMES + 1
    frames = {at: picture for at, picture in enumerate(pictures(video), 1) if at % every == 0}
    figures = []
    for detector in Detector(), Detector(peer_manifest("yolox_nano", bench.shared, bench.scratch)):
        outcomes = []
        for number, picture in frames.items():
            found = detector.detect(picture, SIDE / max(picture.shape), LEAST_SCORE)
            people = found[found.kinds == KINDS.index("person")]
            outcomes.append(outcome(people, truth[truth[:, 0] == number, 2:6]))
        figures.append(percent(Outcome.join(outcomes).average_precision))
    return figures
