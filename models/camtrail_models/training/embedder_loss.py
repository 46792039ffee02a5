"""What the embedder is trained to do."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from camtrail_models.training.embedder_data import PALETTES
from camtrail_models.training.embedder_network import OUTPUT_SIZES, PART_SIZES, EmbedderNetwork
from camtrail_models.training.labelled_crops import Outfit
from camtrail_models.training.loop import quick_precision
from camtrail_wire.records import COLOURS

UNKNOWN = -100  # which torch's cross entropy passes over
HASH_WEIGHT, OUTFIT_WEIGHT = 0.3, 0.15


def triplet_loss(vectors: Tensor, same: Tensor, different: Tensor) -> Tensor:
    """Batch-hard, on the vectors and on their softened signs, which become the hash."""

    def of(values: Tensor) -> Tensor:
        units = functional.normalize(values)
        cosines = units @ units.T
        least_like_self = cosines.masked_fill(~same, 2).amin(1)
        most_like_other = cosines.masked_fill(~different, -2).amax(1)
        return functional.softplus(8 * (most_like_other - least_like_self)).mean()

    return (1 - HASH_WEIGHT) * of(vectors) + HASH_WEIGHT * of(torch.tanh(3 * vectors))


class IdentityLoss(nn.Module):
    """A cosine-margin classifier on each part, triplets on the whole, and colours and bags."""

    def __init__(self, network: EmbedderNetwork, outfits: list[Outfit]) -> None:
        super().__init__()
        self.network = network
        self.centres = nn.ParameterList(
            0.02 * torch.randn(len(outfits), sum(PART_SIZES)) for _ in PALETTES
        )
        self._outfits = torch.tensor(
            [
                [COLOURS.index(c) if c else UNKNOWN for c in (outfit.upper, outfit.lower)]
                + [UNKNOWN if outfit.bag is None else outfit.bag]
                for outfit in outfits
            ]
        )

    def forward(self, crops: Tensor, people: Tensor, palette: int) -> Tensor:
        with quick_precision():
            vectors, upper, lower, bag = self.network(crops).split(OUTPUT_SIZES, 1)
        same = people[:, None] == people
        loss = triplet_loss(vectors, same, ~same)
        every = self.centres[palette]
        margin = 0.12 * functional.one_hot(people, len(every))
        for part, centres in zip(
            vectors.split(PART_SIZES, 1), every.split(PART_SIZES, 1), strict=True
        ):
            cosines = functional.normalize(part) @ functional.normalize(centres).T
            loss = loss + functional.cross_entropy(
                20 * (cosines - margin), people, label_smoothing=0.05
            ) / len(PART_SIZES)
        if palette == 0:  # the true colours
            heads = upper, lower, functional.pad(bag, (1, 0))
            for logits, labels in zip(
                heads, self._outfits.to(people.device)[people].T, strict=True
            ):
                errors = functional.cross_entropy(logits, labels, reduction="none")
                loss = loss + OUTFIT_WEIGHT * errors.mean()
        return loss
