"""What cheap cameras do to a picture, applied at random so that the networks learn to ignore it."""

import cv2
import numpy as np
import torch
from torch import Tensor

from camtrail_models.arrays import Picture
from camtrail_models.training.backbone import IMAGENET_MEAN, IMAGENET_STD


def degrade(picture: Picture, random: np.random.Generator, cast: float, grey: float) -> Picture:
    """Change exposure, white balance (by about `cast`), sharpness and compression.

    `grey` is the chance that colour is lost altogether, as under infrared light.
    """
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0, 0.22))
    gains = np.exp(random.normal(0, 0.16) + random.normal(0, cast, 3))
    haze = random.uniform(-0.04, 0.14)
    curve = np.clip(255 * (haze + (1 - haze) * levels * gains), 0, 255).astype(np.uint8)
    result = cv2.LUT(picture, curve[None])
    saturation = 0.0 if random.random() < grey else random.uniform(0.6, 1.35)
    colourless = cv2.cvtColor(cv2.cvtColor(result, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    result = cv2.addWeighted(result, saturation, colourless, 1 - saturation, 0)
    if random.random() < 0.35:
        shrink = random.uniform(0.35, 0.9)
        small = cv2.resize(
            cv2.blur(result, (3, 3)) if shrink < 0.5 else result, None, fx=shrink, fy=shrink
        )
        result = cv2.resize(small, (picture.shape[1], picture.shape[0]))
    if random.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(20, 70))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", result, quality)[1], cv2.IMREAD_COLOR)
        assert decoded is not None
        result = decoded
    return np.asarray(result, np.uint8)


def as_batch(pictures: list[Picture]) -> Tensor:
    """BGR pictures as the networks take them: RGB, ImageNet statistics, channels-last."""
    values = (np.linspace(0, 1, 256)[None, :, None] - IMAGENET_MEAN) / IMAGENET_STD
    table = values.astype(np.float32)
    pixels = np.stack([cv2.LUT(cv2.cvtColor(p, cv2.COLOR_BGR2RGB), table) for p in pictures])
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)
