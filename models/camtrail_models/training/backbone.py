"""MobileNetV4-Conv-Small (Qin et al., 2024), the residual trunk of both bundled networks.

Modules are named as in timm, so that its ImageNet weights load by name.
"""

from collections import OrderedDict
from typing import Self

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

IMAGENET_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
IMAGENET_REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
NORM_FLOOR = 1e-4


class Depthwise(nn.Conv2d):
    """Stays in float under autocast: CPUs have no fast bfloat16 kernel for its gradient."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float()).to(input.dtype)


def conv(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    stride: int = 1,
    *,
    depthwise: bool = False,
    relu: bool = True,
    norm_name: str = "bn",
) -> nn.Sequential:
    """Convolution, batch normalisation and, unless switched off, ReLU6.

    The ImageNet weights have nearly dead channels. With no cap, normalising those makes spikes
    that can wreck a run.
    """
    layer, groups = (Depthwise, inputs) if depthwise else (nn.Conv2d, 1)
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    layers["conv"] = layer(inputs, outputs, kernel, stride, kernel // 2, 1, groups, bias=False)
    layers[norm_name] = nn.BatchNorm2d(outputs, eps=NORM_FLOOR)
    if relu:
        layers["relu"] = nn.ReLU6()
    return nn.Sequential(layers)


class Bottleneck(nn.Module):
    """An inverted residual block. A kernel size of 0 leaves that depthwise convolution out."""

    def __init__(
        self, inputs: int, outputs: int, first: int, middle: int, expansion: int, stride: int = 1
    ) -> None:
        super().__init__()
        wide = inputs * expansion
        self.residual = inputs == outputs and stride == 1
        self.dw_start = (
            conv(inputs, inputs, first, depthwise=True, relu=False) if first else nn.Identity()
        )
        self.pw_exp = conv(inputs, wide)
        self.dw_mid = conv(wide, wide, middle, stride, depthwise=True) if middle else nn.Identity()
        self.pw_proj = conv(wide, outputs, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        wide = with_fast_gradient(self.pw_exp(self.dw_start(features)))
        change: Tensor = self.pw_proj(self.dw_mid(wide))
        return features + change if self.residual else change


class Backbone(nn.Module):
    """Maps with 64, 96 and 128 channels, at strides 8, 16 and 16 x `last_stride`.

    The layers up to stride 4 keep their ImageNet weights: they are a quarter of a training
    step's cost, and have the least to learn.
    """

    def __init__(self, last_stride: int) -> None:
        super().__init__()
        self.conv_stem = nn.Conv2d(3, 32, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(32)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(conv(32, 32, 3, 2, norm_name="bn1"), conv(32, 32, norm_name="bn1")),
                nn.Sequential(conv(32, 96, 3, 2, norm_name="bn1"), conv(96, 64, norm_name="bn1")),
                nn.Sequential(
                    Bottleneck(64, 96, 5, 5, 3, stride=2),
                    *(Bottleneck(96, 96, 0, 3, 2) for _ in range(4)),
                    Bottleneck(96, 96, 3, 0, 4),
                ),
                nn.Sequential(
                    Bottleneck(96, 128, 3, 3, 6, stride=last_stride),
                    Bottleneck(128, 128, 5, 5, 4),
                    Bottleneck(128, 128, 0, 5, 4),
                    Bottleneck(128, 128, 0, 5, 3),
                    Bottleneck(128, 128, 0, 3, 4),
                    Bottleneck(128, 128, 0, 3, 4),
                ),
                nn.Sequential(conv(128, 960, norm_name="bn1")),
            ]
        )
        for module in self._frozen():
            module.requires_grad_(False)

    def _frozen(self) -> list[nn.Module]:
        return [self.conv_stem, self.bn1, self.blocks[0]]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._frozen():
            module.eval()
        return self

    def load_imagenet(self) -> None:
        path = hf_hub_download(IMAGENET_REPOSITORY, "model.safetensors", revision=IMAGENET_REVISION)
        weights = load_file(path)
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def stem(self, pictures: Tensor) -> Tensor:
        features: Tensor = self.blocks[0](self.bn1(self.conv_stem(pictures)).relu_())
        return features

    def forward(self, stem: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.blocks[1](stem)
        middle = self.blocks[2](fine)
        return fine, middle, self.blocks[3](middle)

    def widen(self, coarse: Tensor) -> Tensor:
        """The 960 features that ImageNet's classifier read."""
        wide: Tensor = self.blocks[4](coarse)
        return wide


def with_fast_gradient(features: Tensor) -> Tensor:
    """Keep the gradient channels-last: a mixed layout slows every CPU kernel upstream."""
    if features.requires_grad:
        features.register_hook(  # type: ignore[no-untyped-call]
            lambda gradient: gradient.contiguous(memory_format=torch.channels_last)
        )
    return features
