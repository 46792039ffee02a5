"""The seeded, resumable training loop that both networks share."""

import copy
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from camtrail_models.training.recipe import Schedule
from camtrail_wire.errors import CamtrailError

CHECKPOINT_EVERY_STEPS = 100
WARM_UP_STEPS = 200
DECAY_SHARE = 0.5

StepLoss = Callable[[np.random.Generator], Tensor]
OnStep = Callable[[int, int, float], None]
"""Hears the steps done, the steps in all, and the loss."""


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def quick_precision() -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is far slower than float."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device().type, torch.bfloat16, enabled=native)


def rate_factor(step: int, steps: int) -> float:
    """Warm up, hold, then fall to zero. A run can be lengthened until the fall begins."""
    return min((step + 1) / WARM_UP_STEPS, 1.0, (steps - step) / (steps * DECAY_SHARE))


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Dead channels are full of them, and they are slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_without_denormals()
def fit(
    network: nn.Module, loss_of: StepLoss, schedule: Schedule, checkpoint: Path, on_step: OnStep
) -> None:
    """Train `network`, carrying on from `checkpoint` if it exists.

    Each step draws from a generator seeded by its own number, so that a resumed run sees the
    batches that an unbroken one would.
    """
    network.to(device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    learning = [weights for weights in network.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(
        [
            {"params": [w for w in learning if w.ndim > 1], "weight_decay": 0.05},
            {"params": [w for w in learning if w.ndim <= 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    average = copy.deepcopy(network.state_dict())
    done = 0
    if checkpoint.exists():
        with _reading(checkpoint):
            saved = torch.load(checkpoint, device())
            network.load_state_dict(saved["network"])
            optimiser.load_state_dict(saved["optimiser"])
            average, done = saved["average"], saved["step"]
    for step in range(done, schedule.steps):
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * rate_factor(step, schedule.steps)
        random = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(int(random.integers(2**31)))
        loss = loss_of(random)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(learning, 10.0)
        optimiser.step()
        for name, value in network.state_dict().items():
            if value.is_floating_point():
                average[name].lerp_(value, max(0.005, 10 / (step + 10)))
        if (step + 1) % CHECKPOINT_EVERY_STEPS == 0 or step + 1 == schedule.steps:
            state = {
                "network": network.state_dict(),
                "optimiser": optimiser.state_dict(),
                "average": average,
                "step": step + 1,
            }
            partial = checkpoint.with_suffix(".partial")
            torch.save(state, partial)
            partial.replace(checkpoint)
        on_step(step + 1, schedule.steps, loss.item())


@contextmanager
def _reading(checkpoint: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, LookupError, EOFError, pickle.UnpicklingError) as error:
        raise CamtrailError(
            f"{checkpoint} is not a checkpoint of this network and these sources. Name another."
        ) from error


def load_average(network: nn.Module, checkpoint: Path, prefix: str = "") -> None:
    """Give `network` the running average of the weights that `fit` saved under `prefix`."""
    with _reading(checkpoint):
        average = torch.load(checkpoint, "cpu")["average"]
        network.load_state_dict({name: average[prefix + name] for name in network.state_dict()})
    network.eval()
