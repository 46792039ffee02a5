"""One training run of each network, from a recipe and a data folder to a checkpoint."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from camtrail_models.grid import cells
from camtrail_models.training.camera_effects import as_batch
from camtrail_models.training.detector_data import SIDE, Scenes
from camtrail_models.training.detector_loss import detection_loss
from camtrail_models.training.detector_network import DetectorNetwork
from camtrail_models.training.embedder_data import People
from camtrail_models.training.embedder_network import EmbedderNetwork, IdentityLoss
from camtrail_models.training.loop import OnStep, fit
from camtrail_models.training.recipe import DetectorRecipe, EmbedderRecipe


def train_embedder(recipe: EmbedderRecipe, data: Path, checkpoint: Path, on_step: OnStep) -> None:
    people = People(data, recipe.sources)
    torch.manual_seed(recipe.seed)
    learner = IdentityLoss(EmbedderNetwork(), len(people.crops))
    learner.network.backbone.load_imagenet()

    def loss_of(random: np.random.Generator) -> Tensor:
        crops, labels = people.batch(recipe.people_per_batch, random)
        loss: Tensor = learner(as_batch(crops), torch.tensor(labels))
        return loss

    fit(learner, loss_of, recipe, checkpoint, on_step)


def train_detector(recipe: DetectorRecipe, data: Path, checkpoint: Path, on_step: OnStep) -> None:
    scenes = Scenes(data, recipe.sources)
    torch.manual_seed(recipe.seed)
    network = DetectorNetwork()
    network.backbone.load_imagenet()
    grid = torch.tensor(cells(SIDE, SIDE))

    def loss_of(random: np.random.Generator) -> Tensor:
        batch = [scenes.draw(random) for _ in range(recipe.batch)]
        rows = network(as_batch([scene.pixels for scene in batch]))
        objects = [torch.from_numpy(scene.objects) for scene in batch]
        trust = torch.from_numpy(np.stack([scene.trust for scene in batch]))
        return detection_loss(rows, grid, objects, trust)

    fit(network, loss_of, recipe, checkpoint, on_step)
