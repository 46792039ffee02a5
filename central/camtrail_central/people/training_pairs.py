"""Crops that the layout alone shows to be one person, for training an embedder on this site."""

from pathlib import Path

from camtrail_central.archive.reader import Archive
from camtrail_central.identity.groups import Groups
from camtrail_central.identity.learning import pairs_by_timing
from camtrail_central.people import site_layout, verdicts
from camtrail_wire.errors import CamtrailError


def write_pairs(archive: Archive, out: Path) -> int:
    """Write thumbnails as `<number>_<track>.jpg`, and return how many pairs they make.

    Pairs that share a track share a number. One that an operator has ruled out is left out.
    """
    if out.exists() and any(out.iterdir()):
        raise CamtrailError(f"{out} is not empty, and numbers from two runs must not mix.")
    visits = site_layout.latest_visits(archive)
    if not len(visits):
        return 0
    row_of = {track.id: row for row, track in enumerate(visits.tracks)}
    groups = Groups(visits, set())
    groups.obey(verdicts.as_rows(verdicts.about(archive.catalogue, row_of), row_of))
    pictures, count = {}, 0
    for pair in zip(*pairs_by_timing(visits, site_layout.current(archive.catalogue)), strict=True):
        both = {row: archive.thumbnail(visits.tracks[row].id) or b"" for row in pair}
        if all(both.values()) and groups.can_be_told_to_join(*pair):
            groups.join(*pair)
            pictures |= both
            count += 1
    out.mkdir(parents=True, exist_ok=True)
    for row, jpeg in pictures.items():
        (out / f"{groups.of[row]}_{visits.tracks[row].id}.jpg").write_bytes(jpeg)
    return count
