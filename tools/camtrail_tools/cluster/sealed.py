"""The index as a worker sees it. A file is mapped when a task reads it, and until that ends."""

import time
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from camtrail_central.index.array_file import Arrays
from camtrail_central.index.segment import About, Segment
from camtrail_central.search.scope import Budget
from camtrail_tools.cluster.calls import WithheldError
from camtrail_wire.errors import CamtrailError


def segment(file: Path | None, about: About) -> Segment:
    """With no `file`, it is not sealed."""
    return Segment(_OnDemand(file, about), about)


def budget(left_s: float) -> Budget:
    return Budget(time.monotonic() + left_s)


class _OnDemand(Arrays):
    def __init__(self, file: Path | None, about: About) -> None:
        self._file, self._about = file, about

    def __missing__(self, name: str) -> NDArray[Any]:
        return self._opened[name]

    @cached_property
    def _opened(self) -> Segment:
        if self._file is None:
            raise WithheldError
        try:
            opened = Segment.open(self._file)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is damaged"
            raise CamtrailError(
                f"it cannot read {self._file} ({reason}). The site's index must be on storage "
                "that every worker reads at that path."
            ) from None
        if opened.about != self._about:
            raise CamtrailError(f"its {self._file} is not the file that central has.")
        return opened
