"""How fast central grows, against the video that it stands for."""

from collections.abc import Iterator
from pathlib import Path

import av

from camtrail_tools.bench.bench import Bench, Row
from camtrail_tools.simulator.footage import write_footage
from camtrail_tools.simulator.world import World

HOUR_S, VIDEO_BYTES_A_SECOND = 3600, 4_000_000 / 8


def growth(bench: Bench) -> Iterator[Row]:
    """The whole of central's folder counts, with what even an empty site has."""
    minute = bench.scratch / "minute.mp4"
    write_footage(minute, 0, World(1, seed=0).walk(1, 1, 10)[:1], 60, seed=0)
    for case, video in (
        ("an hour of looped pets", bench.shared / "footage/pets/view1.mp4"),
        ("an hour with a generated passer-by each minute", minute),
    ):
        site = bench.indexed(_looped(video, bench.scratch / f"hour-{video.name}"))
        size = sum(file.stat().st_size for file in (site / "central").rglob("*") if file.is_file())
        yield Row(case, "MB at central", round(size / 1e6, 2))
        yield Row(
            case, "times smaller than 4 Mbit/s video", round(HOUR_S * VIDEO_BYTES_A_SECOND / size)
        )


def _looped(video: Path, out: Path) -> Path:
    with av.open(video) as reading, av.open(out, "w") as writing:
        old = reading.streams.video[0]
        assert old.duration
        assert old.time_base
        new = writing.add_stream_from_template(old)
        for begins in range(0, round(HOUR_S / old.time_base), old.duration):
            reading.seek(0)
            for packet in reading.demux(old):
                if packet.pts is not None and packet.dts is not None:
                    packet.stream, packet.pts, packet.dts = (
                        new,
                        packet.pts + begins,
                        packet.dts + begins,
                    )
                    writing.mux(packet)
    return out
