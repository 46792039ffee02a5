"""Crops of known people, and what they wear."""

import re
from dataclasses import dataclass
from pathlib import Path

from scipy.io import loadmat

from camtrail_wire.errors import CamtrailError
from camtrail_wire.records import COLOURS, Colour


@dataclass(frozen=True, slots=True)
class Outfit:
    upper: Colour | None = None
    lower: Colour | None = None
    bag: bool | None = None


def named_by(pattern: str, path: Path) -> str:
    """What the groups of `pattern` find in `path`."""
    try:
        found = re.search(pattern, path.as_posix())
    except re.error as error:
        raise CamtrailError(f"{pattern!r} is not a regular expression: {error}.") from error
    if not found or not any(found.groups()):
        raise CamtrailError(f"No group of {pattern!r} finds anything in {path}.")
    return "/".join(filter(None, found.groups()))


def read_outfits(file: Path) -> dict[str, Outfit]:
    """Market-1501's, by person. Of its many labels, only colours and bags are read."""
    try:
        splits = loadmat(file, simplify_cells=True)["market_attribute"]
    except (OSError, ValueError, KeyError) as error:
        raise CamtrailError(f"{file} is not Market-1501's file of attributes: {error}") from error
    outfits = {}
    for split in splits.values():
        for row, person in enumerate(split["image_index"]):
            true = {name.replace("gray", "grey") for name in split if split[name][row] == 2}
            upper, lower = (
                next((c for c in COLOURS if half + c in true), None) for half in ("up", "down")
            )
            outfits[person] = Outfit(upper, lower, bool(true & {"backpack", "bag", "handbag"}))
    return outfits
