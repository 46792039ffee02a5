"""Commands about the detector and the embedder."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, SiteFolder

app = typer.Typer(help="Use, train and export the models.", no_args_is_help=True)


class Network(StrEnum):
    DETECTOR = "detector"
    EMBEDDER = "embedder"


Recipe = Annotated[Path, typer.Option(metavar="FILE", help="What to train on, and for how long.")]
Data = Annotated[
    Path, typer.Option(metavar="DIR", help="The folder that the recipe's patterns are in.")
]
Checkpoint = Annotated[Path, typer.Option(metavar="FILE", help="Where training keeps its state.")]


@app.command()
def embed(
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDER...")],
    out: Annotated[
        Path, typer.Option(metavar="FILE.npz", help="For arrays `names` and `vectors`.")
    ],
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Embed every picture in and below some folders, with the site's embedder if it sets one."""
    from camtrail_tools.embedding import embed_folders
    from camtrail_tools.site import Site

    embed_folders(Site(site).embedder, folders, out)


@app.command()
def train(network: Network, recipe: Recipe, data: Data, checkpoint: Checkpoint) -> None:
    """Train a network, carrying on from the checkpoint if there is one. Needs the `train` extra."""
    from camtrail_tools import training

    training.train(network, recipe, data, checkpoint)


@app.command()
def export(
    network: Network,
    recipe: Recipe,
    data: Data,
    checkpoint: Checkpoint,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the ONNX file and its manifest.")],
) -> None:
    """Turn a checkpoint into an int8 ONNX file. Needs the `train` extra."""
    from camtrail_tools import training

    training.export(network, recipe, data, checkpoint, out)


@app.command()
def label(
    clips: Annotated[list[Path], typer.Argument(metavar="VIDEO...")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For `images` and `labels`.")],
) -> None:
    """Have a large detector label two frames of each clip, to train on. Needs the `train` extra."""
    from camtrail_tools import training

    training.label(clips, out)
