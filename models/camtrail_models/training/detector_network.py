"""The detector: a feature pyramid with one anchor-free head at each of three strides."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from camtrail_models.training.backbone import Backbone, Bottleneck, conv, with_fast_gradient
from camtrail_wire.kinds import KINDS


class Level(nn.Module):
    def __init__(self, inputs: int, width: int, coarser_width: int | None, context: bool) -> None:
        super().__init__()
        self.lateral = conv(inputs, width)
        self.from_above = conv(coarser_width, width) if coarser_width else None
        self.mix = conv(width, width, 3)
        self.context = Bottleneck(width, width, 0, 3, 3) if context else nn.Identity()
        self.tower = conv(width, width, 3)
        self.predict = nn.Conv2d(width, 4 + len(KINDS), 1)
        nn.init.normal_(self.predict.weight, std=0.01)
        with torch.no_grad():  # begin with an upright box four cells tall, and little belief in it
            start = [0, 0, math.log(2), math.log(4), *[-5.0] * len(KINDS)]
            self.get_parameter("predict.bias").copy_(torch.tensor(start))

    def forward(self, features: Tensor, coarser: Tensor | None) -> tuple[Tensor, Tensor]:
        merged = self.lateral(features)
        if self.from_above is not None:
            merged = merged + functional.interpolate(self.from_above(coarser), scale_factor=2)
        mixed = self.context(self.mix(merged))
        return mixed, with_fast_gradient(self.predict(self.tower(mixed)))


class DetectorNetwork(nn.Module):
    """Pictures to a row for each cell: centre offset and log size in cells, then class logits."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone(last_stride=2)
        self.coarse = Level(128, 128, None, context=True)
        self.middle = Level(96, 80, 128, context=True)
        self.fine = Level(64, 48, 80, context=False)

    def forward(self, pictures: Tensor) -> Tensor:
        fine, middle, coarse = self.backbone(self.backbone.stem(pictures))
        coarse, large = self.coarse(coarse, None)
        middle, medium = self.middle(middle, coarse)
        _, small = self.fine(fine, middle)
        return torch.cat([level.flatten(2) for level in (small, medium, large)], 2).transpose(1, 2)
