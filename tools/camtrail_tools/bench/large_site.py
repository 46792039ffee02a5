"""A simulated site of 200 cameras, walked by Market-1501's test people with their real crops."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from camtrail_central.archive import indexer
from camtrail_central.archive.reader import Archive
from camtrail_central.identity.layout import Layout
from camtrail_central.identity.learning import Parts, learn_layout
from camtrail_central.identity.matching import match
from camtrail_central.identity.visits import Visits, runs
from camtrail_central.people import site_layout
from camtrail_central.people.linker import Linker
from camtrail_central.tracks import Track
from camtrail_models.arrays import Integers
from camtrail_tools.bench.bench import Bench, Row, percent
from camtrail_tools.bench.stills import mean_words
from camtrail_tools.simulating import deliver
from camtrail_tools.simulator.records import Describe, Description
from camtrail_tools.simulator.world import Visit, World
from camtrail_tools.site import Site
from camtrail_wire.records import TRACKS_PER_EPOCH
from camtrail_wire.vectors import unit

CAMERAS, VISITS, ARRIVALS_S, DAYS = 200, 5000, 3600, 3
MOST_SHOTS = 3
FIRST_DAY_MS, DAY_MS = 1_767_254_400_000, 86_400_000


def simulated(bench: Bench) -> Iterator[Row]:
    world, site = World(CAMERAS, seed=0), Site(bench.scratch / "large")
    crops = defaultdict(list)
    for path in bench.market:
        if path.parent.name != "query" and int(path.name.split("_")[0]) > 0:
            crops[path.name.split("_")[0]].append(path)
    people, layout = list(crops.values()), Layout()
    for day in range(DAYS + 1):
        in_uniform = day == DAYS
        case = "200 generated cameras, " + (
            "a tenth in one uniform" if in_uniform else f"day {day + 1}"
        )
        walked = world.walk(len(people), VISITS / len(people), ARRIVALS_S, day)
        zero_ms = FIRST_DAY_MS + day * DAY_MS
        deliver(site, world, walked, _real_looks(bench, people, walked, in_uniform), zero_ms)
        with closing(Archive(site.central)) as archive:
            # As on a running site, each day is matched with what was learned before it.
            indexer.catch_up(archive)
            began_s = time.process_time()
            Linker(archive).work_off(layout)
            cost_ms = 1000 * (time.process_time() - began_s) / len(walked)
            yield Row(case, "CPU ms to match a track", round(cost_ms, 2))
            visits, found, truth = _outcome(archive, walked, zero_ms)
            yield from _rows(f"{case}{'' if day else ', no layout yet'}", found, truth)
            if day == DAYS - 1:
                yield from _calibration(case, archive, visits, truth)
                yield from _ablations(case, archive, visits, truth, layout, zero_ms)
            if not in_uniform:
                site_layout.relearn(archive)
                layout = site_layout.current(archive.catalogue)
                yield from _links(case, world, layout)
            if day == 0:
                Linker(archive).work_off(layout)
                yield from _rows(f"{case}, settled", *_outcome(archive, walked, zero_ms)[1:])


def _real_looks(
    bench: Bench, people: list[list[Path]], walked: list[Visit], in_uniform: bool
) -> Describe:
    """Each visit gets crops of its own, from another of Market's cameras than the last if possible.

    Those in uniform all draw on the crops of one person, so their looks say nothing.
    """
    random = np.random.default_rng(0)
    shots: dict[tuple[int, float], list[Path]] = {}
    uniform = max(people, key=len)
    for person, rows in runs(np.array([visit.person for visit in walked])):
        own = uniform if in_uniform and person % 10 == 0 else people[person - 1]
        size = int(np.clip(len(own) // len(rows), 1, MOST_SHOTS))
        views = []
        for _, in_view in runs(np.array([int(path.name.split("_")[1][1]) for path in own])):
            shuffled = [own[at] for at in random.permutation(in_view)]
            views.append([shuffled[at : at + size] for at in range(0, len(shuffled), size)])
        in_turn = itertools.zip_longest(*(views[at] for at in random.permutation(len(views))))
        sets = itertools.cycle([each for turn in in_turn for each in turn if each])
        shots |= {(person, walked[row].start_s): next(sets) for row in rows}

    def describe(visit: Visit) -> Description:
        paths = shots[visit.person, visit.start_s]
        vector = unit(np.mean([bench.market[path] for path in paths], axis=0))
        return Description(bench.embedders[0].name, vector, mean_words(paths), len(paths))

    return describe


def _outcome(
    archive: Archive, walked: list[Visit], zero_ms: int
) -> tuple[Visits, Integers, Integers]:
    """The day's tracks, who central says each is, and who each truly is."""
    person_of = {s.track: s.person for s in archive.sightings("start_ms >= ?", (zero_ms,))}
    visits = Visits(archive.tracks(person_of))
    truth = [walked[track.id % TRACKS_PER_EPOCH].person for track in visits.tracks]
    return visits, np.array([person_of[track.id] for track in visits.tracks]), np.array(truth)


def _handoffs(people: Integers) -> set[tuple[int, int]]:
    return {pair for _, rows in runs(people) for pair in itertools.pairwise(rows.tolist())}


def _rows(case: str, found: Integers, truth: Integers) -> Iterator[Row]:
    """A handoff is right only if it leads to that person's very next visit."""
    made, real = _handoffs(found), _handoffs(truth)
    yield Row(case, "handoff precision", percent(len(made & real) / len(made)))
    yield Row(case, "handoff recall", percent(len(made & real) / len(real)))
    long = [rows[:11].tolist() for _, rows in runs(truth) if len(rows) > 10]
    whole = [set(itertools.pairwise(rows)) <= made for rows in long]
    yield Row(case, f"ten-hop journeys wholly right, % of {len(long)}", percent(np.mean(whole)))


def _links(case: str, world: World, layout: Layout) -> Iterator[Row]:
    real = {(world.names[a.camera], world.names[b.camera]) for a, (b, _) in world.corridors.items()}
    gates = layout.gates
    found = {(gates[k.exit].camera, gates[k.entry].camera) for k in layout.links if not k.via}
    yield Row(
        case, f"links found by its end, % of {len(real)}", percent(len(found & real) / len(real))
    )
    yield Row(case, "false links", len(found - real))


def _calibration(case: str, archive: Archive, visits: Visits, truth: Integers) -> Iterator[Row]:
    person = {track.id: who for track, who in zip(visits.tracks, truth, strict=True)}
    rows = archive.catalogue.execute("SELECT earlier, later, chance FROM hops")
    chance, right = np.array([(p, person[a] == person[b]) for a, b, p in rows if b in person]).T
    for low, high in itertools.pairwise((0.1, 0.6, 0.9, 0.99, 1)):
        chosen = (chance >= low) & (chance < high)
        name = f"% right of {chosen.sum()} hops with a mean chance of {chance[chosen].mean():.3f}"
        yield Row(case, name, percent(right[chosen].mean()))


def _ablations(
    case: str, archive: Archive, visits: Visits, truth: Integers, layout: Layout, zero_ms: int
) -> Iterator[Row]:
    before: list[Track] = archive.tracks(
        [s.track for s in archive.sightings("start_ms < ?", (zero_ms,))]
    )
    no_topology = learn_layout(Visits(before), [], [], Parts(topology=False))
    for name, used, jointly in (
        ("all parts, in one batch", layout, True),
        ("without topology", no_topology, True),
        ("without joint matching", layout, False),
        ("without co-occurrence", replace(layout, pair_models=[]), True),
    ):
        found = match(visits, used, np.zeros(len(visits), int), [], jointly=jointly).groups
        yield from _rows(f"{case}, {name}", found, truth)
