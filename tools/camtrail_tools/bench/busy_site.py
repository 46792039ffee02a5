"""A generated site that has been busy for some minutes, and has ten rules of its own that alert."""

from contextlib import closing
from pathlib import Path
from typing import Any

from camtrail_central.access import accounts, credentials
from camtrail_central.access.rights import Rights
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.writer import ArchiveWriter
from camtrail_central.enrolment import enrol
from camtrail_central.events.forms import Rule
from camtrail_central.events.rules import put_rule
from camtrail_tools.bench.bench import CAMTRAIL, run
from camtrail_tools.simulator.boxes import Camera, keys_of
from camtrail_tools.simulator.rush import TRACK_S, Passage, passages
from camtrail_tools.simulator.world import World
from camtrail_wire.clock import utc_ms
from camtrail_wire.messages import Batch, Epoch

TRACKS_A_CAMERA = 30
HISTORY_S = 300


def cameras_of(world: World, seen: list[Passage], epoch: str) -> list[Camera]:
    own: list[list[Passage]] = [[] for _ in world.names]
    for passage in sorted(seen, key=lambda passage: passage.times_ms[0]):
        own[passage.camera].append(passage)
    return [
        Camera(Epoch(name, f"{epoch}-{at}"), own[at], phase_ms=at * 7919 % 10_000)
        for at, name in enumerate(world.names)
    ]


def prepare(site: Path, world: World) -> None:
    """Central learns the layout from the history, and matches and indexes it, as of any archive."""
    central, end_ms = site / "central", round(1000 * (HISTORY_S + 3 * TRACK_S))
    seen = passages(world, TRACKS_A_CAMERA * len(world.names) / HISTORY_S, HISTORY_S, day=0)
    zero_ms = utc_ms() - end_ms
    with closing(ArchiveWriter(central)) as writer, closing(Archive(central)) as archive:
        for camera in cameras_of(world, seen, "before"):
            name = camera.epoch.camera
            enrol(archive.catalogue, keys_of(name).public, [name])
            list(camera.arrivals(end_ms))
            writer.write(Batch(camera.epoch, 1, 1, zero_ms, camera.commit(end_ms)))
    run(*CAMTRAIL, "events", "--site", site)
    with closing(Archive(central)) as archive:
        for name, rule in _rules(world.names, example_track(archive)).items():
            put_rule(archive, name, Rule.model_validate(rule | {"alert": {}}))
    run(*CAMTRAIL, "events", "--site", site)


def example_track(archive: Archive) -> int:
    return archive.sightings("ended ORDER BY track LIMIT 1")[0].track


def _rules(names: list[str], track: int) -> dict[str, dict[str, Any]]:
    """Three searches cover every camera, and two cover one in fifty."""
    across, middle, some = [[0.5, 0], [0.5, 1]], [[0.3, 0.5], [0.7, 1]], names[::50]
    first, second, third, fourth, fifth = (names[len(names) * n // 6] for n in range(1, 6))
    watches: dict[str, dict[str, Any]] = {
        "first line": {"type": "crossing", "line": {"camera": first, "points": across}},
        "second line": {"type": "crossing", "line": {"camera": second, "points": across}},
        "one way": {"type": "flow", "line": {"camera": third, "points": [[0, 0.7], [1, 0.7]]}},
        "closed area": {"type": "intrusion", "area": {"camera": fourth, "corners": middle}},
        "crowd": {"type": "crowding", "people": 4, "area": {"camera": fifth, "corners": middle}},
        "red and green": {"type": "phrase", "text": "person in a red top and green trousers"},
        "stays about": {"type": "graph", "graph": "loitering"},
        "wanted": {"type": "example", "example": {"track": track}, "least_score": 0.8},
        "turns back": {"type": "graph", "graph": "u_turn"},
        "meeting": {"type": "graph", "graph": "people_meet"},
    }
    limited = "turns back", "meeting"
    return {
        name: {"watch": watch, "cameras": some * (name in limited)}
        for name, watch in watches.items()
    }


def admin_token(archive: Archive) -> str:
    rights = Rights("admin", None)
    owner = accounts.add(archive.catalogue, "benchmark", rights)
    return credentials.issue_token(archive.catalogue, owner.name, "load", rights, 1)[0]
