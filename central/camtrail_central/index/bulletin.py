"""On a crowded site, whoever has just caught up tells other processes what the index is now.

It is out of date at once, but a search that caught up for itself would wait a second or two.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, msgpack

from camtrail_central.index.rows import FORMAT
from camtrail_central.index.segment import Segment
from camtrail_wire.clock import utc_ms
from camtrail_wire.locks import BusyError, hold

FRESH_MS = 60_000
_FILE = f"going.{FORMAT}.bulletin"


class Bulletin(Struct, frozen=True):
    names: list[str]
    """Of the files that make up the index."""
    revision: int
    barred: str
    time_ms: int


def post(folder: Path, filed: list[str], going: list[Segment], revision: int, barred: str) -> None:
    """Call it under the index's lock."""
    names = [f"going.{secrets.token_hex(4)}.segment" for _ in going]
    for name, segment in zip(names, going, strict=True):
        segment.write(folder / name)
    partial = folder / "going.partial"
    partial.write_bytes(msgpack.encode(Bulletin(filed + names, revision, barred, utc_ms())))
    partial.replace(folder / _FILE)
    withdraw(folder, but=[_FILE, *names])


def withdraw(folder: Path, but: list[str] | None = None) -> None:
    for file in folder.glob("going.*"):
        if file.name not in (but or ()):
            file.unlink()


def read(folder: Path, revision: int, barred: str) -> Bulletin | None:
    """None if anything has been barred since, or has come since and is not being seen to."""
    with suppress(OSError, DecodeError):
        told = msgpack.decode((folder / _FILE).read_bytes(), type=Bulletin)
        recent = 0 <= utc_ms() - told.time_ms < FRESH_MS
        fresh = told.revision == revision or (recent and _is_kept(folder.parent))
        return told if fresh and told.barred == barred else None
    return None


def _is_kept(central: Path) -> bool:
    """Whoever runs the rules over what is stored keeps the index current as they go."""
    try:
        with hold(central / "events.lock", ""):
            return False
    except BusyError:
        return True
