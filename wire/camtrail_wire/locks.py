"""One writer for each store, across processes. The system lets go when a process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from camtrail_wire.errors import CamtrailError


class BusyError(CamtrailError):
    """Another process holds the lock."""


@contextmanager
def hold(path: Path, busy_message: str, wait_s: float = 0) -> Iterator[None]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(path, wait_s, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise BusyError(busy_message) from None
    try:
        yield
    finally:
        lock.release()
