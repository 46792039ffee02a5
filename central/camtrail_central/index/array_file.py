"""Many arrays in one memory-mapped file, so that a year of them takes few descriptors."""

import math
import mmap
import os
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Raw, msgpack
from numpy.typing import NDArray

ALIGNMENT = 64
_LENGTH_BYTES = 8

Arrays = dict[str, NDArray[Any]]


def write_arrays(file: Path, arrays: Arrays, about: object) -> None:
    """The arrays, then a table of where they are, then its length."""
    places = {}
    with file.open("wb") as out:
        for name, array in arrays.items():
            places[name] = array.dtype.str, array.shape, out.tell()
            out.write(np.ascontiguousarray(array).data)
            out.write(bytes(-out.tell() % ALIGNMENT))
        table = msgpack.encode((about, places))
        out.write(table + len(table).to_bytes(_LENGTH_BYTES))
        out.flush()
        os.fsync(out.fileno())


class MappedArrays(Arrays):
    """Raises OSError or ValueError if the file is missing or cut short."""

    def __init__(self, file: Path) -> None:
        with file.open("rb") as opened:
            self._map = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        length = int.from_bytes(self._map[-_LENGTH_BYTES:])
        table = self._map[-_LENGTH_BYTES - length : -_LENGTH_BYTES]
        shape = tuple[Any, dict[str, Raw]]  # a search reads few of them
        self.about, self._places = msgpack.decode(table, type=shape)

    def __missing__(self, name: str) -> NDArray[Any]:
        kind, shape, offset = msgpack.decode(self._places[name])
        self[name] = np.frombuffer(self._map, kind, math.prod(shape), offset).reshape(shape)
        return self[name]
