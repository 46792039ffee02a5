"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_SITE = Path("camtrail-site")

SiteFolder = Annotated[
    Path,
    typer.Option(
        "--site", metavar="DIR", envvar="CAMTRAIL_SITE", help="The folder that holds everything."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON array.")]
Cameras = Annotated[
    list[str] | None,
    typer.Option(
        "--camera",
        metavar="NAME",
        help="The camera, given once for all or once for each. By default, a file's stem.",
    ),
]
Starts = Annotated[
    list[str] | None,
    typer.Option(
        "--start",
        metavar="TIME",
        help="The time of each file's first frame (ISO 8601), given once for all or once for "
        "each. By default the cameras start together, and end now.",
    ),
]
Port = Annotated[
    int | None,
    typer.Option(
        min=0, max=65535, metavar="N", help="The console's port on this machine. By default 8470."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Spread the work over the workers of this Dask scheduler."
    ),
]
Limit = Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="How many at most.")]
