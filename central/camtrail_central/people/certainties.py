"""What a site knows for near certain of who is who. An embedder can learn from it."""

from collections import defaultdict
from dataclasses import dataclass

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.identity.groups import Groups
from camtrail_central.identity.learning import pairs_by_timing
from camtrail_central.identity.timing import SLACK_S
from camtrail_central.identity.visits import Visits
from camtrail_central.people import site_layout, verdicts
from camtrail_central.tracks import Track

CONFIDENT = 0.95


@dataclass(frozen=True, slots=True)
class Certainties:
    people: dict[Track, int]
    """Equal numbers are one person. Unequal ones may be too, unless they are `strangers`."""
    strangers: dict[int, set[int]]


def certainties(archive: Archive) -> Certainties:
    """Tracks are joined by operators, by timing or shared ground alone, and by confident hops.

    Those that one camera shows at one time are strangers.
    """
    visits = site_layout.latest_visits(archive)
    if not len(visits):
        return Certainties({}, {})
    row_of = {track.id: row for row, track in enumerate(visits.tracks)}
    groups = Groups(visits, set())
    groups.obey(verdicts.as_rows(verdicts.about(archive.catalogue, row_of), row_of))
    by_timing = pairs_by_timing(visits, site_layout.current(archive.catalogue))
    query = f"SELECT earlier, later FROM hops WHERE later {AMONG} AND chance >= ? ORDER BY -chance"
    hops = archive.catalogue.execute(query, (*among(row_of), CONFIDENT))
    confident = [(row_of[earlier], row_of[later]) for earlier, later in hops if earlier in row_of]
    for pair in [*zip(*by_timing, strict=True), *confident]:
        if groups.can_be_told_to_join(*pair):
            groups.join(*pair)
    people = dict(zip(visits.tracks, groups.of.tolist(), strict=True))
    return Certainties(people, _strangers(visits, groups))


def _strangers(visits: Visits, groups: Groups) -> dict[int, set[int]]:
    strangers = defaultdict(set)
    for camera in visits.cameras:
        rows = visits.of_camera(camera)
        together = Visits([visits.tracks[row] for row in rows]).concurrent(2 * SLACK_S)
        for a, b in zip(*(groups.of[rows[side]].tolist() for side in together), strict=True):
            if a != b:
                strangers[a].add(b)
                strangers[b].add(a)
    return dict(strangers)
