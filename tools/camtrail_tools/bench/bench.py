"""What the suites share: where things are, and how to run the product and the yardstick."""

import json
import os
import subprocess
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from camtrail_models.arrays import Floats
from camtrail_models.embedder import Embedder
from camtrail_tools.bench.peers import peer_manifest
from camtrail_tools.embedding import embed_files
from camtrail_wire.errors import CamtrailError

CAMTRAIL = (sys.executable, "-m", "camtrail_tools")
START = datetime(2026, 3, 1, 12, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Row:
    case: str
    measure: str
    camtrail: float | None
    peer: float | None = None


@dataclass(frozen=True, slots=True)
class Finished:
    output: str
    cpu_s: float
    """Of the whole process and its children, start-up included."""


def run(*command: object) -> Finished:
    before = os.times()
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=False
    )
    after = os.times()
    if done.returncode:
        raise CamtrailError(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()[-500:]}")
    return Finished(done.stdout, sum(after[2:4]) - sum(before[2:4]))


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    """The median."""
    return round(1000 * float(np.median(timeit.repeat(work, number=1, repeat=repeats))), 1)


def percent(share: float | Any) -> float:
    return round(100 * float(share), 1)


@dataclass(frozen=True)
class Bench:
    shared: Path
    yardstick_python: Path
    data: Path | None
    scratch: Path

    def yardstick(self, script: str, *arguments: object) -> Finished:
        if not self.yardstick_python.exists():
            raise CamtrailError(
                f"There is no {self.yardstick_python}. `make .venv-yardstick` makes it, or name "
                "another with --yardstick-python."
            )
        return run(self.yardstick_python, "-B", self.shared / "yardstick" / script, *arguments)

    def score(self, script: str, *arguments: object) -> dict[str, float]:
        figures: dict[str, float] = json.loads(self.yardstick(script, *arguments).output)
        return figures

    def indexed(self, *videos: Path) -> Path:
        """A new site with these recordings, which all begin at `START`."""
        site = Path(mkdtemp(dir=self.scratch))
        run(*CAMTRAIL, "index", *videos, "--start", START.isoformat(), "--site", site)
        return site

    def folder(self, name: str) -> Path:
        """The data set of this name, which may be a few levels down."""
        for depth in range(7) if self.data else ():
            for found in sorted(Path(self.data or "").glob("*/" * depth + name)):
                return found
        raise CamtrailError(f"This suite needs a folder named {name} under --data.")

    @cached_property
    def embedders(self) -> tuple[Embedder, Embedder]:
        """The bundled one, and the peer's."""
        return Embedder(), Embedder(peer_manifest("osnet_x0_25_msmt17", self.shared, self.scratch))

    @cached_property
    def market(self) -> dict[Path, Floats]:
        """The bundled embedder's vectors for Market-1501's queries and gallery."""
        root = self.folder("Market-1501-v15.09.15")
        paths = [
            path
            for split in ("query", "bounding_box_test")
            for path in sorted((root / split).glob("*.jpg"))
        ]
        return embed_files(self.embedders[0], paths)
