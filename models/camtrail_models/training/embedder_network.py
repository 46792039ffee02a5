"""The re-identification network and its losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from camtrail_models.training.backbone import Backbone, with_fast_gradient

CROP_WIDTH, CROP_HEIGHT = 80, 160
PART_SIZES = [96, 80, 80]  # whole body, upper half, lower half


def mix_styles(features: Tensor) -> Tensor:
    """Give each crop some of another's channel statistics, as if another camera had seen it.

    This is MixStyle (Zhou et al., 2021). Unlike instance normalisation it costs nothing at run
    time and leaves the exported graph plain for quantisation.
    """
    mean = features.mean((2, 3), keepdim=True)
    spread = ((features - mean).square().mean((2, 3), keepdim=True) + 1e-6).sqrt()
    other = torch.randperm(len(features))
    share = torch.rand(len(features), 1, 1, 1).square() * 0.8
    gain = spread.lerp(spread[other], share) / spread
    return (features - mean) * gain + mean.lerp(mean[other], share)


class EmbedderNetwork(nn.Module):
    """A crop to 256 values. Each part is centred, so the values' signs are evenly used."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone(last_stride=1)
        self.parts = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm1d(96 + 960),
                nn.Linear(96 + 960, size, bias=False),
                nn.BatchNorm1d(size, affine=False),
            )
            for size in PART_SIZES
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
        pooled = (halves.mean(2), halves[:, :, 0], halves[:, :, 1])
        return torch.cat([part(values) for part, values in zip(self.parts, pooled, strict=True)], 1)


class IdentityLoss(nn.Module):
    """A cosine-margin classifier on each part, and a batch-hard triplet loss on the whole."""

    def __init__(self, network: EmbedderNetwork, people: int) -> None:
        super().__init__()
        self.network = network
        self.centres = nn.Parameter(0.02 * torch.randn(people, sum(PART_SIZES)))

    def forward(self, crops: Tensor, people: Tensor) -> Tensor:
        vectors = self.network(crops)
        margin = 0.12 * functional.one_hot(people, len(self.centres))
        loss = torch.zeros(())
        for part, centres in zip(
            torch.split(vectors, PART_SIZES, 1),
            torch.split(self.centres, PART_SIZES, 1),
            strict=True,
        ):
            cosines = functional.normalize(part) @ functional.normalize(centres).T
            loss = loss + functional.cross_entropy(
                20 * (cosines - margin), people, label_smoothing=0.05
            ) / len(PART_SIZES)
        units = functional.normalize(vectors)
        cosines, same = units @ units.T, people[:, None] == people
        least_like_self = cosines.masked_fill(~same, 2).amin(1)
        most_like_other = cosines.masked_fill(same, -2).amax(1)
        return loss + functional.softplus(8 * (most_like_other - least_like_self)).mean()
