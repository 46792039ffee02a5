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
from camtrail_central.index.keeper import Keeper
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


class SearchExecutor(ThreadPoolExecutor):
    """A task that needs today's tracks, or a file that has just been replaced, runs here."""

    def __init__(self, cluster: Cluster, keeper: Keeper, folder: Path, *, lasting: bool) -> None:
        super().__init__(AT_ONCE)
        self._cluster, self._keeper, self._lasting = cluster, keeper, lasting
        self._folder = folder.absolute() / "index"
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

    def _sealed(self) -> dict[int, Path]:
        """The file of each segment that has one, by the segment's `id`."""
        day = today()
        return {
            id(segment): self._folder / name
            for name, segment in self._keeper._opened.copy().items()
            if name < day
        }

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


class _UnwantedError(Exception):
    """The search is over. Run here, the task says so at once."""


class _Parcel(pickle.Pickler):
    """A task as it travels: with the name of each sealed file, and nothing of any other."""

    def __init__(self, task: object, sealed_files: dict[int, Path]) -> None:
        super().__init__(out := io.BytesIO())
        self._sealed, self._budgets = sealed_files, list[Budget]()
        self.files: list[Path] = []
        self.dump(task)
        self.packed = out.getvalue()

    def reducer_override(self, obj: object) -> Any:
        if isinstance(obj, Segment):
            file = self._sealed.get(id(obj))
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
