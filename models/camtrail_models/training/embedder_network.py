"""The re-identification network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from camtrail_models.training.backbone import NORM_FLOOR, Backbone, with_fast_gradient
from camtrail_wire.records import COLOURS

CROP_WIDTH, CROP_HEIGHT = 80, 160
PART_SIZES = [96, 80, 80]  # whole body, upper half, lower half
OUTPUT_SIZES = [sum(PART_SIZES), len(COLOURS), len(COLOURS), 1]  # vector, upper, lower, bag
POOLED = 96 + 960


def mix_styles(features: Tensor) -> Tensor:
    """Give each crop some of another's channel statistics, as if another camera had seen it.

    This is MixStyle (Zhou et al., 2021). Unlike instance normalisation it costs nothing at run
    time and leaves the exported graph plain for quantisation.
    """
    mean = features.mean((2, 3), keepdim=True)
    spread = ((features - mean).square().mean((2, 3), keepdim=True) + 1e-6).sqrt()
    other = torch.randperm(len(features), device=features.device)
    share = torch.rand_like(mean[:, :1]).square() * 0.8
    gain = spread.lerp(spread[other], share) / spread
    return (features - mean) * gain + mean.lerp(mean[other], share)


class EmbedderNetwork(nn.Module):
    """A crop to a vector and some logits. The vector is centred, so its signs are evenly used."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone(last_stride=1)
        self.parts = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm1d(POOLED, eps=NORM_FLOOR),
                nn.Linear(POOLED, size, bias=False),
                nn.BatchNorm1d(size, affine=False),
            )
            for size in PART_SIZES
        )
        self.outfit = nn.Sequential(
            nn.BatchNorm1d(2 * POOLED, eps=NORM_FLOOR), nn.Linear(2 * POOLED, sum(OUTPUT_SIZES[1:]))
        )

    def forward(self, crops: Tensor) -> Tensor:
        stem = self.backbone.stem(crops)
        if self.training and torch.rand(()) < 0.5:
            stem = mix_styles(stem)
        _, middle, coarse = self.backbone(stem)
        # The middle map still knows colours and textures, which carry over to unseen cameras.
        half = (CROP_HEIGHT // 32, CROP_WIDTH // 16)
        halves = torch.cat(
            [
                functional.avg_pool2d(with_fast_gradient(features), half).flatten(2)
                for features in (middle, self.backbone.widen(coarse))
            ],
            1,
        )
        with torch.autocast(crops.device.type, enabled=False):
            halves = halves.float()
            pooled = (halves.mean(2), halves[:, :, 0], halves[:, :, 1])
            parts = [part(values) for part, values in zip(self.parts, pooled, strict=True)]
            return torch.cat([*parts, self.outfit(halves.flatten(1))], 1)
