"""The lock that lets one process at a time match a site's people."""

from contextlib import AbstractContextManager
from pathlib import Path

from camtrail_wire.locks import BusyError, hold


def matching_lock(folder: Path, wait_s: float) -> AbstractContextManager[None]:
    return hold(folder / "matching.lock", f"Another camtrail is matching {folder.parent}.", wait_s)


def is_running(folder: Path) -> bool:
    """Whether some process is keeping identities current."""
    try:
        with matching_lock(folder, 0):
            return False
    except BusyError:
        return True
