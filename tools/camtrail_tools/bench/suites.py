"""Running the suites."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from camtrail_tools.bench import (
    actions,
    activities,
    adapted,
    alarms,
    cluster,
    delivery,
    endurance,
    everything,
    faults,
    finding,
    graphs,
    large_site,
    live,
    models,
    pairs,
    routes,
    screens,
    storage,
    streams,
    thousand,
    tracking,
    transits,
    views,
    year,
)
from camtrail_tools.bench.bench import Bench, Row
from camtrail_tools.output import say
from camtrail_wire.errors import CamtrailError

Suite = Callable[[Bench], Iterator[Row]]

ON_FOOTAGE: dict[str, Suite] = {
    "tracking": tracking.beside_the_peer,
    "starts": tracking.from_other_starts,
    "streams": streams.busy,
    "quiet": streams.quiet,
    "live": live.first_decisions,
    "nlpr": transits.without_pixels,
    "speed": models.speed,
    "meva": activities.on_meva,
    "graphs": graphs.speed,
    "picture": finding.across_the_gap,
    "routes": routes.on_pets,
    "actions": actions.on_labels,
    "actions-on-video": actions.on_video,
    "left": alarms.left_things,
    "flow": alarms.drawn_direction,
    "delay": alarms.delay,
    "views": views.camera_health,
    "delivery": delivery.under_load,
    "faults": faults.seeded_run,
    "memory": endurance.on_a_stream,
    "day": endurance.over_a_day,
    "screens": screens.first_results,
    "cluster": cluster.beside_threads,
    "thousand": thousand.sustained,
    "saturation": thousand.saturation,
    "storage": storage.growth,
    "adapt": adapted.on_terrace,
}
ON_DATA_SETS: dict[str, Suite] = {
    "models": models.accuracy,
    "pairs": pairs.camera_pairs,
    "market": transits.on_market,
    "site": large_site.simulated,
    "feedback": finding.with_feedback,
    "everything": everything.on_two_sites,
    "year": year.searched,
}


def run_suites(
    shared: Path, yardstick_python: Path, data: Path | None, names: list[str]
) -> list[Row]:
    every = ON_FOOTAGE | ON_DATA_SETS
    if not (shared / "yardstick").is_dir():
        raise CamtrailError(f"{shared} has no yardstick folder.")
    if unknown := set(names) - every.keys():
        raise CamtrailError(f"There is no suite {min(unknown)!r}. There are: {', '.join(every)}.")
    if not names and data is None:
        say(f"Left out, for want of --data: {', '.join(ON_DATA_SETS)}.")
    rows = []
    with TemporaryDirectory() as scratch:
        bench = Bench(shared, yardstick_python, data, Path(scratch))
        for name in names or (every if data else ON_FOOTAGE):
            for row in every[name](bench):
                beside = "" if row.peer is None else f" (peer {row.peer})"
                say(f"{row.case}, {row.measure}: {row.camtrail}{beside}")
                rows.append(row)
    return rows
