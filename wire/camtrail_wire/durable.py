"""Writing that outlasts a power cut."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile


def sync(*paths: Path) -> None:
    """A new or renamed file is safe only once its folder is, too."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(file: Path, body: bytes) -> None:
    """Leaves either this or what was there, for its owner's eyes only."""
    with NamedTemporaryFile(dir=file.parent, prefix=f".{file.stem}", delete=False) as partial:
        try:
            partial.write(body)
            partial.flush()
            os.fsync(partial.fileno())
            Path(partial.name).replace(file)
        except OSError:
            Path(partial.name).unlink()  # or a full disk would gain one at every try
            raise
    sync(file.parent)
