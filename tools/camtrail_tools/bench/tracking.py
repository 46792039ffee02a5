"""`camtrail index` on labelled footage: accuracy across cameras, and CPU."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

import av
import numpy as np

from camtrail_central.mot_export import ROW_FORMAT
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, run

PEER_BEST = {  # its most accurate options for each scene
    "pets": ("--fps", 3.5, "--confidence", 0.7),
    "pets-split": ("--fps", 3.5, "--confidence", 0.7),
    "terrace": ("--fps", 5),
}
FIRST_FRAMES = (1, 12, 38)
MEASURES = ("HOTA", "IDF1")


def beside_the_peer(bench: Bench) -> Iterator[Row]:
    for scene, options in PEER_BEST.items():
        footage, peer_out = bench.shared / "footage" / scene, bench.scratch / f"peer-{scene}"
        peer_run = bench.yardstick("peer_track.py", "--out", peer_out, *options, *videos(footage))
        ours, peer = measure(bench, footage), _score(bench, footage, peer_out)
        yield from (Row(scene, name, ours[name], peer[name]) for name in MEASURES)
        yield Row(scene, "CPU s, whole process", round(ours["cpu_s"], 1), round(peer_run.cpu_s, 1))


def from_other_starts(bench: Bench) -> Iterator[Row]:
    """These scenes are small, and which frames happen to be analysed moves their figures."""
    for scene in PEER_BEST:
        runs = [measure(bench, cut(bench, scene, first)) for first in FIRST_FRAMES]
        for name in MEASURES:
            mean = round(float(np.mean([each[name] for each in runs])), 1)
            yield Row(scene, f"{name}, mean from frames {FIRST_FRAMES}", mean)


def measure(bench: Bench, footage: Path, embedder: Path | None = None) -> dict[str, float]:
    """With default settings, and the bundled models unless another embedder is given."""
    site = Path(mkdtemp(dir=bench.scratch))
    if embedder:
        run(*CAMTRAIL, "models", "add", embedder.parent, "--site", site)
    cpu_s = run(*CAMTRAIL, "index", *videos(footage), "--site", site).cpu_s
    run(*CAMTRAIL, "export", "--format", "mot", "--out", site / "out", "--site", site)
    return _score(bench, footage, site / "out") | {"cpu_s": cpu_s}


def videos(footage: Path) -> list[Path]:
    return sorted(footage.glob("*.mp4"))


def _score(bench: Bench, footage: Path, out: Path) -> dict[str, float]:
    pairs = [(video.with_suffix(".gt.txt"), out / f"{video.stem}.txt") for video in videos(footage)]
    return bench.score("score_tracks.py", *itertools.chain(*pairs))


def cut(bench: Bench, scene: str, first: int, last: int | None = None) -> Path:
    """A lossless copy of the scene from frame `first` to `last`, with its truth."""
    source = bench.shared / "footage" / scene
    if (first, last) == (1, None):
        return source
    folder = Path(mkdtemp(dir=bench.scratch))
    for video in videos(source):
        truth = np.loadtxt(video.with_suffix(".gt.txt"), delimiter=",", usecols=range(6))
        truth = truth[truth[:, 0] <= (last or np.inf)]
        truth[:, 0] -= first - 1
        np.savetxt(folder / f"{video.stem}.gt.txt", truth[truth[:, 0] >= 1], ROW_FORMAT)
        with av.open(video) as reading, av.open(folder / video.name, "w") as writing:
            old = reading.streams.video[0]
            new = writing.add_stream(
                "libx264", old.average_rate, {"preset": "ultrafast", "qp": "0"}
            )
            new.codec_context.width = old.codec_context.width
            new.codec_context.height = old.codec_context.height
            for frame in itertools.islice(reading.decode(old), first - 1, last):
                writing.mux(new.encode(frame))
            writing.mux(new.encode())
    return folder
