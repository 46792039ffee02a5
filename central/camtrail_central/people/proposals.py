"""Decisions on their way in. Where the site asks for it, a match waits for a second person."""

from dataclasses import dataclass
from typing import Literal

from camtrail_central.access.policies import OVERSIGHT
from camtrail_central.archive.reader import Archive, Sighting
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.people import decisions
from camtrail_central.people.numbering import NotFoundError
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError


@dataclass(frozen=True, slots=True)
class Proposal:
    id: int
    decision: Literal["confirm", "merge"]
    ours: Sighting
    theirs: Sighting
    proposed_by: str
    made_ms: int


@dataclass(frozen=True, slots=True)
class Outcome:
    person: int
    proposal: int | None = None
    """Set where the decision waits for a second person."""


def submit(
    archive: Archive, decision: decisions.Decision, person: int, subject: int, by: str
) -> Outcome:
    """`subject` is a track or, for a merge, the other person."""
    ours, theirs = decisions.check(archive, decision, person, subject)
    if decision in ("reject", "split") or not OVERSIGHT.get(archive.catalogue).second_person:
        return Outcome(decisions.decide(archive, decision, person, subject))
    query = """INSERT INTO proposals VALUES (NULL, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET made_ms = made_ms RETURNING id"""
    values = decision, ours.track, theirs.track, by, utc_ms()
    return Outcome(person, archive.catalogue.execute(query, values).fetchall()[0][0])


def waiting(archive: Archive) -> list[Proposal]:
    """Oldest first. One goes when either of its tracks does."""
    rows = archive.catalogue.execute("SELECT * FROM proposals ORDER BY id").fetchall()
    tracks = {row[side] for row in rows for side in ("track", "other_track")}
    seen = {s.track: s for s in archive.sightings(f"track {AMONG} AND person", among(tracks))}
    return [
        Proposal(number, decision, seen[ours], seen[theirs], by, made_ms)
        for number, decision, ours, theirs, by, made_ms in rows
        if ours in seen and theirs in seen
    ]


def approve(archive: Archive, number: int, by: str) -> Proposal:
    proposal = _get(archive, number)
    ours, theirs = proposal.ours, proposal.theirs
    if proposal.proposed_by == by:
        raise CamtrailError("You proposed this, so somebody else must approve it.")
    assert ours.person
    assert theirs.person
    if proposal.decision == "merge" and ours.person != theirs.person:
        decisions.decide(archive, "merge", ours.person, theirs.person)
    else:  # two who have been matched meanwhile are still only a guess until this is said
        decisions.decide(archive, "confirm", ours.person, theirs.track)
    return _drop(archive, proposal)


def decline(archive: Archive, number: int) -> Proposal:
    """It says nothing about who is who. To say that they are two people, reject the track."""
    return _drop(archive, _get(archive, number))


def _get(archive: Archive, number: int) -> Proposal:
    for proposal in waiting(archive):
        if proposal.id == number:
            return proposal
    raise NotFoundError(f"There is no proposal {number}.")


def _drop(archive: Archive, proposal: Proposal) -> Proposal:
    archive.catalogue.execute("DELETE FROM proposals WHERE id = ?", (proposal.id,))
    return proposal
