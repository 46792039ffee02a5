"""One training run of each network, from a recipe and a data folder to a checkpoint."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from camtrail_models.grid import cells
from camtrail_models.training.camera_effects import as_batch
from camtrail_models.training.detector_data import Scenes
from camtrail_models.training.detector_loss import detection_loss
from camtrail_models.training.detector_network import DetectorNetwork
from camtrail_models.training.embedder_data import People
from camtrail_models.training.embedder_loss import IdentityLoss
from camtrail_models.training.embedder_network import EmbedderNetwork
from camtrail_models.training.loop import OnStep, device, fit, quick_precision
from camtrail_models.training.recipe import DetectorRecipe, EmbedderRecipe

SIDES = {256: 0.75, 384: 0.25}  # of a scene, and how often: large ones teach near people


def train_embedder(recipe: EmbedderRecipe, data: Path, checkpoint: Path, on_step: OnStep) -> None:
    people = People(data, recipe.sources)
    torch.manual_seed(recipe.seed)
    learner = IdentityLoss(EmbedderNetwork(), people.outfits)
    learner.network.backbone.load_imagenet()

    def loss_of(random: np.random.Generator) -> Tensor:
        batch = people.batch(recipe.people_per_batch, random)
        labels = torch.tensor(batch.people, device=device())
        loss: Tensor = learner(as_batch(batch.crops).to(device()), labels, batch.palette)
        return loss

    fit(learner, loss_of, recipe, checkpoint, on_step)


def train_detector(recipe: DetectorRecipe, data: Path, checkpoint: Path, on_step: OnStep) -> None:
    scenes = Scenes(data, recipe.sources)
    torch.manual_seed(recipe.seed)
    network = DetectorNetwork()
    network.backbone.load_imagenet()

    def loss_of(random: np.random.Generator) -> Tensor:
        side = int(random.choice(list(SIDES), p=list(SIDES.values())))
        count = max(2, round(recipe.batch * (min(SIDES) / side) ** 2))
        batch = [scenes.draw(side, random) for _ in range(count)]
        with quick_precision():
            rows = network(as_batch([scene.pixels for scene in batch]).to(device()))
        objects = [torch.tensor(scene.objects, device=device()) for scene in batch]
        trust = torch.tensor(np.stack([scene.trust for scene in batch]), device=device())
        grid = torch.tensor(cells(side, side), device=device())
        return detection_loss(rows.float(), grid, objects, trust)

    fit(network, loss_of, recipe, checkpoint, on_step)
