"""A site improves its own embedder."""

import hashlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from camtrail_models.embedder import Embedder
from camtrail_models.training.site_crops import SiteCrops, wins
from camtrail_tools.cropping import gather
from camtrail_tools.embedding import embed_files
from camtrail_tools.local import known
from camtrail_tools.output import counted, say
from camtrail_tools.site import Site
from camtrail_tools.training import needing_torch, training_bar
from camtrail_wire.errors import CamtrailError
from camtrail_wire.locks import hold

FEWEST_PEOPLE, FEWEST_TESTED_TRACKS = 6, 5
STEPS = (400, 10_000)
STEPS_FOR_A_CROP = 0.25
IMAGENET_STEPS_FACTOR = 4


def adapt(site: Site, steps: int | None, *, from_imagenet: bool) -> None:
    with needing_torch():
        from camtrail_models.training import adaptation

    # The crops are pictures of people, so they stay in the site and go when the run ends.
    with site.archive() as archive, hold(site.folder / "adapt.lock", "It is adapting already."):
        for left in site.folder.glob(".crops*"):
            shutil.rmtree(left)
        with TemporaryDirectory(dir=site.folder, prefix=".crops") as crops:
            taught, tested = gather(archive, known(site).files, Path(crops)).split()
            files = [crop.file for crop in tested.crops]
            old = tested.precisions(embed_files(site.embedder, files))
            _require_enough(taught, len(old))
            usual = int(np.clip(STEPS_FOR_A_CROP * len(taught.crops), *STEPS))
            steps = steps or usual * (IMAGENET_STEPS_FACTOR if from_imagenet else 1)
            run = adaptation.Run(
                from_imagenet, steps, _workshop(site, taught, from_imagenet, steps)
            )
            say(f"Learning from {len(taught.crops):,} crops, and testing on {len(files):,}.")
            with training_bar() as on_step:
                embedder = Embedder(adaptation.adapt(taught, run, on_step))
            new = tested.precisions(embed_files(embedder, files))
        say(
            f"On {counted(len(new), 'held-out track')}, mean average precision is "
            f"{new.mean():.1%} with the new embedder and {old.mean():.1%} with the present one."
        )
        if wins(new, old):
            site.keep_embedder()
            say(
                f"Adopted {site.adopt(embedder).parent}. Restart anything that is running on the "
                "site, and `camtrail models add` that folder on each box."
            )
        else:
            say("That is no clear win, so the present embedder stays.")
        shutil.rmtree(run.folder)


def _require_enough(taught: SiteCrops, tested_tracks: int) -> None:
    if taught.people_with_rivals < FEWEST_PEOPLE or tested_tracks < FEWEST_TESTED_TRACKS:
        raise CamtrailError(
            f"This site has too little to learn from. It takes {FEWEST_PEOPLE} people who were "
            f"each in view with somebody else, and {FEWEST_TESTED_TRACKS} later tracks to test "
            f"on. It has {taught.people_with_rivals} and {tested_tracks}."
        )


def _workshop(site: Site, taught: SiteCrops, from_imagenet: bool, steps: int) -> Path:
    """The same job finds its checkpoint again. Another must not: its test crops may be in there."""
    job = repr((from_imagenet, steps, [crop.file.name for crop in taught.crops]))
    folder = site.models / f"adapting-{hashlib.sha256(job.encode()).hexdigest()[:16]}"
    for other in set(site.models.glob("adapting-*")) - {folder}:
        shutil.rmtree(other)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
