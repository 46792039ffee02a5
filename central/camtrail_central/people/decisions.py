"""What an operator can say about who is who. Each outlives every later matching."""

from camtrail_central.archive.reader import Archive, Sighting
from camtrail_central.identity.groups import Verdict
from camtrail_central.identity.timing import SLACK_S
from camtrail_central.people import verdicts
from camtrail_central.people.journeys import sightings_of
from camtrail_central.people.numbering import NotFoundError
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError


def confirm(archive: Archive, person: int, track: int) -> None:
    """`track` is this person: one of their sightings, or a candidate."""
    with transaction(archive.catalogue):
        sighting = _sighting(archive, track)
        others = [s for s in sightings_of(archive, person) if s.track != track]
        if not others:
            raise CamtrailError(f"Track {track} is the only sighting of person {person}.")
        _refuse_if_seen_together(others, [sighting])
        before = [s for s in others if s.start_ms <= sighting.start_ms]
        nearest = before[-1] if before else others[0]
        verdicts.record(archive.catalogue, Verdict(True, ([nearest.track], [track])))


def reject(archive: Archive, person: int, track: int) -> None:
    """`track` is not this person. Their journey resumes from the last sighting before it."""
    with transaction(archive.catalogue):
        sighting = _sighting(archive, track)
        good = [s for s in sightings_of(archive, person) if s.track != track]
        if not good:
            raise CamtrailError(f"Track {track} is the only sighting of person {person}.")
        before = [s for s in good if s.start_ms <= sighting.start_ms]
        verdicts.record(archive.catalogue, Verdict(False, (_tracks(before or good), [track])))


def merge(archive: Archive, person: int, other: int) -> None:
    with transaction(archive.catalogue):
        ours, theirs = sightings_of(archive, person), sightings_of(archive, other)
        if ours == theirs:
            raise CamtrailError(f"People {person} and {other} are one person already.")
        _refuse_if_seen_together(ours, theirs)
        verdicts.record(archive.catalogue, Verdict(True, (_tracks(ours), _tracks(theirs))))


def split(archive: Archive, person: int, track: int) -> None:
    """From `track` on, it is somebody else."""
    with transaction(archive.catalogue):
        tracks = _tracks(sightings_of(archive, person))
        if track not in tracks[1:]:
            raise CamtrailError(f"Track {track} is not a later sighting of person {person}.")
        at = tracks.index(track)
        verdicts.record(archive.catalogue, Verdict(False, (tracks[:at], tracks[at:])))


def _sighting(archive: Archive, track: int) -> Sighting:
    found = (
        archive.sightings("track = ? AND kind = 'person'", (track,)) if abs(track) < 2**63 else []
    )
    if not found:
        raise NotFoundError(f"There is no person's track {track}.")
    return found[0]


def _tracks(sightings: list[Sighting]) -> list[int]:
    return [sighting.track for sighting in sightings]


def _refuse_if_seen_together(ours: list[Sighting], theirs: list[Sighting]) -> None:
    for a in ours:
        for b in theirs:
            shared_ms = min(a.end_ms, b.end_ms) - max(a.start_ms, b.start_ms)
            if a.camera == b.camera and shared_ms > 1000 * SLACK_S:
                raise CamtrailError(
                    f"Tracks {a.track} and {b.track} are in view of {a.camera} at the same time, "
                    "so they are two people. Reject the wrong one first."
                )


ABOUT_A_TRACK = {"confirm": confirm, "reject": reject, "split": split}
