"""Follows, as somebody who is limited to some cameras may know them. All operators share them."""

from dataclasses import replace

from camtrail_central.archive.reader import Archive
from camtrail_central.people import handoff, site_layout
from camtrail_central.people.handoff import Whereabouts
from camtrail_central.people.journeys import present_id
from camtrail_central.people.numbering import NotFoundError
from camtrail_wire.clock import utc_ms


def current(archive: Archive) -> list[Whereabouts]:
    with archive.whole() as whole:
        layout = site_layout.current(whole.catalogue)
        everyone = handoff.whereabouts(whole, layout, utc_ms())
    return [seen for each in everyone if (seen := _as_seen(archive, each))]


def start(archive: Archive, person: int) -> Whereabouts:
    person = present_id(archive, person)
    with archive.whole() as whole:
        return _get(archive, handoff.follow(whole, person))


def end(archive: Archive, number: int) -> None:
    handoff.unfollow(archive, number if archive.limit is None else _get(archive, number).follow)


def _get(archive: Archive, number: int) -> Whereabouts:
    for each in current(archive):
        if each.follow == number:
            return each
    raise NotFoundError(f"There is no follow {number}.")


def _as_seen(archive: Archive, now: Whereabouts) -> Whereabouts | None:
    if not archive.sees(now.last.camera):
        seen = archive.sightings("person = ? ORDER BY end_ms DESC LIMIT 1", (now.person,))
        return replace(now, state="out_of_sight", last=seen[0], next=[]) if seen else None
    coming = [each for each in now.next if archive.sees(each.camera)]
    state = now.state if coming or now.state == "in_view" else "out_of_sight"
    return replace(now, state=state, next=coming)
