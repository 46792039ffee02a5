"""What may be pushed. Central checks it before it signs, and a box again before it runs it."""

import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from camtrail_tools.settings import Settings
from camtrail_wire.errors import CamtrailError
from camtrail_wire.pushes import Values
from camtrail_wire.toml_files import checked

PUSHABLE = {
    "analysis": {"rate_hz", "detector_side", "doze"},
    "video": {"minutes", "memory_mb", "days", "free_gb"},
}
"""Numbers only: no address, path or password. A new setting joins them by a change here."""


def pushable(values: dict[str, dict[str, object]], where: str) -> Values:
    for table, keys in values.items():
        if others := keys.keys() - PUSHABLE.get(table, set()):
            raise CamtrailError(
                f"{where}, {table}.{min(others)} cannot be pushed. Only [analysis] and [video] "
                "can, apart from video.folder."
            )
    given = {table: keys for table, keys in values.items() if keys}
    return checked(Settings, given, where).model_dump(exclude_unset=True)


def unpacked_bytes(wheels: Iterable[Path]) -> int:
    """Raises unless each is a wheel whose files stay where it is installed."""
    total = 0
    for wheel in wheels:
        try:
            with zipfile.ZipFile(wheel) as archive:
                entries = archive.infolist()
        except zipfile.BadZipFile:
            entries = []
        if wheel.suffix != ".whl" or not entries:
            raise CamtrailError(f"{wheel.name} is not a wheel.")
        for path in (PurePosixPath(entry.filename) for entry in entries):
            if path.is_absolute() or ".." in path.parts:
                raise CamtrailError(f"{wheel.name} holds a path that leads out of its folder.")
        total += sum(entry.file_size for entry in entries)
    return total
