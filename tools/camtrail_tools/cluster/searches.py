"""The executor that runs a search's tasks on workers, which read the files of past days only."""

import io
import logging
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from camtrail_central.archive.writer import today
from camtrail_central.index.keeper import SUFFIX
from camtrail_central.index.segment import Segment
from camtrail_central.search.scope import Budget
from camtrail_tools.cluster import sealed
from camtrail_tools.cluster.calls import WithheldError
from camtrail_tools.cluster.connection import Cluster
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)

AT_ONCE = 32  # they mostly wait
LATE_S = 1.0  # for a worker's partial answer to arrive
REJOIN_S = 30.0

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_Mark = tuple[object, ...]


class SearchExecutor(ThreadPoolExecutor):
    """A task that needs today's tracks, or a file that has just been replaced, runs here."""

    def __init__(self, cluster: Cluster, folder: Path, *, lasting: bool) -> None:
        super().__init__(AT_ONCE)
        self._cluster, self._lasting = cluster, lasting
        self._folder = folder.absolute() / "index"
        self._marks, self._listing = dict[Path, _Mark](), threading.Lock()
        self._failed, self._closed = threading.Lock(), threading.Event()

    def submit(
        self, fn: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        return super().submit(self._run, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed.set()
        super().shutdown(wait, cancel_futures=cancel_futures)

    def _run(self, task: Callable[[], Result]) -> Result:
        parcel = _Parcel(task, self._sealed())
        if parcel.files and not self._failed.locked():
            try:
                result: Result = self._cluster.run(parcel.packed, parcel.require_wanted)
            except (WithheldError, _UnwantedError):
                pass
            except CamtrailError as error:
                if all(file.exists() for file in parcel.files):
                    self._fail(error)
            else:
                return result
        return task()

    def _sealed(self) -> dict[_Mark, Path]:
        """The files of the days that are over. None ever changes, so each is looked into once."""
        with self._listing:
            day, marks = today(), {}
            for file in self._folder.glob(f"*{SUFFIX}"):
                if file.name < day:
                    with suppress(OSError, ValueError):  # it is being written or removed
                        marks[file] = self._marks.get(file) or _mark(Segment.open(file))
            self._marks = marks
        return {mark: file for file, mark in marks.items()}

    def _fail(self, error: CamtrailError) -> None:
        if not self._lasting:
            raise error
        if self._failed.acquire(blocking=False):
            log.warning("%s Central searches by itself for now.", error)
            super().submit(self._rejoin)

    def _rejoin(self) -> None:
        while not self._closed.wait(REJOIN_S):
            with suppress(CamtrailError):
                self._cluster.rejoin()
                self._failed.release()
                return


def _mark(segment: Segment) -> _Mark:
    """Tells it from the site's other segments."""
    about = segment.about
    return about.start_ms, about.end_ms, about.moments, *about.bonds, *about.shelves.items()


class _UnwantedError(Exception):
    """The search is over. Run here, the task says so at once."""


class _Parcel(pickle.Pickler):
    """A task as it travels: with the name of each sealed file, and nothing of any other."""

    def __init__(self, task: object, sealed_files: dict[_Mark, Path]) -> None:
        super().__init__(out := io.BytesIO())
        self._sealed, self._budgets = sealed_files, list[Budget]()
        self.files: list[Path] = []
        self.dump(task)
        self.packed = out.getvalue()

    def reducer_override(self, obj: object) -> Any:
        if isinstance(obj, Segment):
            file = self._sealed.get(_mark(obj))
            self.files += [file] if file else []
            return sealed.segment, (file, obj.about)
        if isinstance(obj, Budget):
            self._budgets.append(obj)
            return sealed.budget, (obj.deadline_s - time.monotonic(),)
        return NotImplemented

    def require_wanted(self) -> None:
        for budget in self._budgets:
            if budget.cancel.is_set() or time.monotonic() > budget.deadline_s + LATE_S:
                raise _UnwantedError
