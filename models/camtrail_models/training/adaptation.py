"""Learning an embedder from one site's own crops, with no labels but time and place."""

import copy
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from camtrail_models.embedder import Embedder
from camtrail_models.manifest import BUNDLED_EMBEDDER
from camtrail_models.pictures import read_picture
from camtrail_models.training.camera_effects import as_batch
from camtrail_models.training.embedder_data import CROPS_PER_PERSON, vary
from camtrail_models.training.embedder_loss import triplet_loss
from camtrail_models.training.embedder_network import OUTPUT_SIZES, EmbedderNetwork
from camtrail_models.training.export import RANGE_PICTURES, read_embedder, write_embedder
from camtrail_models.training.loop import OnStep, device, fit, load_average, quick_precision
from camtrail_models.training.recipe import Schedule
from camtrail_models.training.site_crops import SiteCrops

PEOPLE_PER_BATCH = 12
SEEN_TOGETHER = 4
BUNDLED_RATE, IMAGENET_RATE = 2e-4, 1e-3
OUTFIT_WEIGHT = 0.1


@dataclass(frozen=True, slots=True)
class Run:
    from_imagenet: bool
    steps: int
    folder: Path
    """For the checkpoint and the result."""


def adapt(site: SiteCrops, run: Run, on_step: OnStep) -> Path:
    """Train on `site`, carrying on from the checkpoint, and return the new model's manifest."""
    torch.manual_seed(0)
    network = EmbedderNetwork() if run.from_imagenet else read_embedder(BUNDLED_EMBEDDER)
    before = copy.deepcopy(network).eval().to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    if run.from_imagenet:
        network.backbone.load_imagenet()
    batches = _Batches(site)

    def loss_of(random: np.random.Generator) -> Tensor:
        crops, same, different = batches.draw(random)
        if not run.from_imagenet:  # a batch of one site's few people is no basis for statistics
            for module in network.modules():
                if isinstance(module, nn.modules.batchnorm._BatchNorm):
                    module.eval()
        with quick_precision():
            outputs = network(crops)
        loss = triplet_loss(outputs[:, : OUTPUT_SIZES[0]], same, different)
        if run.from_imagenet:
            return loss
        with quick_precision(), torch.no_grad():  # colours and bags should stay as they were
            outfits = before(crops)[:, OUTPUT_SIZES[0] :]
        return loss + OUTFIT_WEIGHT * functional.mse_loss(outputs[:, OUTPUT_SIZES[0] :], outfits)

    rate = IMAGENET_RATE if run.from_imagenet else BUNDLED_RATE
    checkpoint = run.folder / "checkpoint.pt"
    fit(network, loss_of, Schedule(steps=run.steps, learning_rate=rate), checkpoint, on_step)
    load_average(network.cpu(), checkpoint)
    random = np.random.default_rng(0)
    chosen = random.choice(len(site.crops), RANGE_PICTURES)
    samples = vary([read_picture(site.crops[at].file) for at in chosen], random)
    old = Embedder().manifest
    taught = ([], [], False) if run.from_imagenet else (old.upper, old.lower, old.bag)
    return write_embedder(network, samples, taught, run.folder)


class _Batches:
    """Knots of people who were seen together. Of any other two, nothing is assumed."""

    def __init__(self, site: SiteCrops) -> None:
        self._tracks: dict[int, dict[int, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for crop in site.crops:
            self._tracks[crop.person][crop.track].append(crop.file)
        self._rivals = {
            person: sorted(site.strangers.get(person, set()) & self._tracks.keys())
            for person in self._tracks
        }
        self._anchors = [person for person, rivals in self._rivals.items() if rivals]
        sizes = np.sqrt([sum(map(len, self._tracks[p].values())) for p in self._anchors])
        self._shares = sizes / sizes.sum()
        self._read = cache(read_picture)

    def draw(self, random: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        people: list[int] = []
        while len(people) < PEOPLE_PER_BATCH:
            anchor = int(random.choice(self._anchors, p=self._shares))
            people += [anchor, *random.permutation(self._rivals[anchor])[: SEEN_TOGETHER - 1]]
        crops = []
        for person in people:
            tracks = list(self._tracks[person].values())
            for at in np.resize(random.permutation(len(tracks)), CROPS_PER_PERSON):
                crops.append(self._read(tracks[at][random.integers(len(tracks[at]))]))
        same = np.equal.outer(people, people)
        different = np.array([np.isin(people, self._rivals[person]) for person in people])
        each = np.repeat(np.arange(len(people)), CROPS_PER_PERSON)
        return (
            as_batch(vary(crops, random)).to(device()),
            torch.tensor(same[np.ix_(each, each)], device=device()),
            torch.tensor(different[np.ix_(each, each)], device=device()),
        )
