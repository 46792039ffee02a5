"""Task-aligned assignment (Feng et al., 2021): a cell learns to score how well its own box fits."""

import torch
from torch import Tensor
from torch.nn import functional

CELLS_PER_OBJECT = 9


def _overlap(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Plain and generalised intersection over union of corner boxes, broadcast together."""
    shared = (a[..., 2:].minimum(b[..., 2:]) - a[..., :2].maximum(b[..., :2])).relu().prod(-1)
    hull = (a[..., 2:].maximum(b[..., 2:]) - a[..., :2].minimum(b[..., :2])).prod(-1)
    union = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared
    return shared / union, shared / union - (hull - union) / hull


@torch.no_grad()
def _assign(
    boxes: Tensor, scores: Tensor, cells: Tensor, objects: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The cells that answer for an object, the object of each, and the score it should give."""
    truth, kinds = objects[:, None, 1:], objects[:, 0].long()
    centres = cells[:, :2] + cells[:, 2:] / 2
    size = truth[..., 2:] - truth[..., :2]
    offset = (centres - (truth[..., 2:] + truth[..., :2]) / 2).abs() / (size / 2).clamp(min=6)
    span_cells = size.amax(-1) / cells[:, 2]
    suits = ((span_cells > 2.5) | (cells[:, 2] == 8)) & ((span_cells < 14) | (cells[:, 2] == 32))
    near = (offset.amax(-1) < 1) & suits
    fit = _overlap(truth, boxes)[0]
    centred = torch.exp(-offset.square().sum(-1))
    alignment = (scores.T[kinds].sqrt() * fit**4 * centred + 1e-12) * near
    best = alignment.topk(CELLS_PER_OBJECT, 1).indices
    chosen = torch.zeros_like(near).scatter_(1, best, True) & near
    positive = chosen.any(0).nonzero()[:, 0]
    if not len(positive):  # a sliver can lie between the centres of the cells that suit its height
        return positive, positive, scores.new_zeros(0)
    chosen, fit, alignment = chosen[:, positive], fit[:, positive], alignment[:, positive]
    owner = (fit + chosen).argmax(0)
    owned = functional.one_hot(owner, len(objects)).T
    alignment, fit = alignment * owned, fit * owned
    relative = (alignment / alignment.amax(1, keepdim=True).clamp(min=1e-20)).sqrt()
    return positive, owner, (relative * fit.amax(1, keepdim=True)).amax(0)


def detection_loss(rows: Tensor, cells: Tensor, objects: list[Tensor], trust: Tensor) -> Tensor:
    """`objects` holds rows of kind and corners for each picture.

    `trust` says, for each picture, cell and kind, how far "no label" means "nothing there".
    """
    centres = cells[:, :2] + rows[..., :2] * cells[:, 2:] + cells[:, 2:] / 2
    halves = rows[..., 2:4].clamp(max=5).exp() * cells[:, 2:] / 2
    boxes, logits = torch.cat([centres - halves, centres + halves], -1), rows[..., 4:]
    scores = logits.detach().sigmoid()
    wanted, wanted_boxes = torch.zeros_like(scores), torch.zeros_like(boxes)
    for picture, labelled in enumerate(objects):
        if len(labelled):
            positive, owner, score = _assign(boxes[picture], scores[picture], cells, labelled)
            wanted[picture, positive, labelled[owner, 0].long()] = score
            wanted_boxes[picture, positive] = labelled[owner, 1:]
    weight = wanted.amax(-1)
    taken = weight > 0
    misplaced = (1 - _overlap(boxes[taken], wanted_boxes[taken])[1]) * weight[taken]
    misjudged = functional.binary_cross_entropy_with_logits(
        logits, wanted, torch.where(taken[..., None], 1.0, trust), reduction="sum"
    )
    return (misjudged + 4 * misplaced.sum()) / weight.sum().clamp(min=10)
