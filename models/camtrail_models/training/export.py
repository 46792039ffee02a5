"""From a checkpoint to an int8 ONNX file with its manifest."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from camtrail_models.arrays import Picture
from camtrail_models.detector import Detector
from camtrail_models.manifest import DetectorManifest, EmbedderManifest
from camtrail_models.training.backbone import IMAGENET_MEAN, IMAGENET_STD
from camtrail_models.training.camera_effects import as_batch
from camtrail_models.training.detector_data import Scenes
from camtrail_models.training.detector_network import DetectorNetwork
from camtrail_models.training.detector_scores import judge
from camtrail_models.training.embedder_data import People
from camtrail_models.training.embedder_network import (
    CROP_HEIGHT,
    CROP_WIDTH,
    OUTPUT_SIZES,
    EmbedderNetwork,
)
from camtrail_models.training.int8 import write_int8
from camtrail_models.training.labelled_pictures import read_source
from camtrail_models.training.loop import load_average
from camtrail_models.training.recipe import DetectorRecipe, EmbedderRecipe
from camtrail_wire.kinds import KINDS
from camtrail_wire.records import COLOURS, Colour
from camtrail_wire.toml_files import write_toml

RANGE_PICTURES = 128  # from which each layer's range of values is measured
SCENE_SIDE, CALIBRATION_SIDE = 256, 416
# The first three layers lose most to 8 bits and gain least speed. The last one's box offsets and
# class logits have ranges too unlike to share a scale. The sum that calibrates them would clip
# the best scores to one value.
DETECTOR_IN_FLOAT = r"conv_stem|/blocks\.0/|predict|^/Add"
# The map that these end in goes straight into the vector, so its rounding errors do too.
EMBEDDER_IN_FLOAT = r"conv_stem|/blocks\.[012]/"
_FEED = {"colour_order": "rgb", "scale": 1, "mean": IMAGENET_MEAN, "std": IMAGENET_STD}


class _Scored(nn.Module):
    """The detector with calibrated chances in place of logits."""

    def __init__(self) -> None:
        super().__init__()
        self.network = DetectorNetwork()
        self.slope, self.offset = torch.ones(len(KINDS)), torch.zeros(len(KINDS))

    def forward(self, pictures: Tensor) -> Tensor:
        rows = self.network(pictures)
        return torch.cat([rows[..., :4], (rows[..., 4:] * self.slope + self.offset).sigmoid()], 2)


class _Chosen(nn.Module):
    """The embedder with only the outputs that it was taught."""

    def __init__(self, network: EmbedderNetwork, columns: list[int]) -> None:
        super().__init__()
        self.network, self._columns = network, torch.tensor(columns)

    def forward(self, crops: Tensor) -> Tensor:
        chosen: Tensor = self.network(crops).index_select(1, self._columns)
        return chosen


def export_detector(
    recipe: DetectorRecipe, data: Path, checkpoint: Path, out: Path, *, quantise: bool = True
) -> Path:
    """Scores are calibrated on the pictures that training held out."""
    scored = _Scored()
    load_average(scored.network, checkpoint)
    scenes, random = Scenes(data, recipe.sources), np.random.default_rng(recipe.seed)
    samples = as_batch([scenes.draw(SCENE_SIDE, random).pixels for _ in range(RANGE_PICTURES)])
    in_float = DETECTOR_IN_FLOAT if quantise else None
    file, free_axes = out / "detector.onnx", {2: "height", 3: "width"}
    write_int8(scored, samples, file, free_axes, in_float)
    manifest = DetectorManifest.model_validate(
        _FEED
        | {"file": file.name, "input_size": "any", "layout": "camtrail"}
        | {"classes": {kind: [number] for number, kind in enumerate(KINDS)}}
        | {"sure_score": recipe.sure_score, "weak_score": recipe.weak_score}
    )
    write_toml(file.with_suffix(".toml"), manifest)
    held_out = (p for source in recipe.sources for p in read_source(data, source) if p.is_held_out)
    outcomes = judge(Detector(file.with_suffix(".toml")), held_out, CALIBRATION_SIDE)
    for kind, outcome in outcomes.items():
        scored.slope[KINDS.index(kind)], scored.offset[KINDS.index(kind)] = outcome.platt_scaling()
    write_int8(scored, samples, file, free_axes, in_float)
    return file.with_suffix(".toml")


def export_embedder(
    recipe: EmbedderRecipe, data: Path, checkpoint: Path, out: Path, *, quantise: bool = True
) -> Path:
    network = EmbedderNetwork()
    load_average(network, checkpoint, "network.")
    people, random = People(data, recipe.sources), np.random.default_rng(recipe.seed)
    crops = [people.batch(2, random).crops[0] for _ in range(RANGE_PICTURES)]
    upper = [colour for colour in COLOURS if any(each.upper == colour for each in people.outfits)]
    lower = [colour for colour in COLOURS if any(each.lower == colour for each in people.outfits)]
    bag = any(each.bag for each in people.outfits)
    manifest = write_embedder(network, crops, (upper, lower, bag), out, quantise=quantise)
    # Half precision is enough for weights, but not for the smallest running variances.
    state = {
        name: (value.half() if value.ndim > 1 else value).contiguous()
        for name, value in network.state_dict().items()
    }
    manifest.with_suffix(".safetensors").write_bytes(save(state))
    return manifest


def write_embedder(
    network: EmbedderNetwork,
    crops: list[Picture],
    taught: tuple[list[Colour], list[Colour], bool],
    out: Path,
    *,
    quantise: bool = True,
) -> Path:
    upper, lower, bag = taught
    starts = np.cumsum(OUTPUT_SIZES).tolist()
    columns = list(range(starts[0]))
    for start, colours in zip(starts, (upper, lower), strict=False):
        columns += [start + COLOURS.index(colour) for colour in colours]
    file = out / "embedder.onnx"
    chosen = _Chosen(network, columns + [starts[2]] * bag)
    write_int8(chosen, as_batch(crops), file, {}, EMBEDDER_IN_FLOAT if quantise else None)
    manifest = EmbedderManifest.model_validate(
        _FEED
        | {"file": file.name, "input_size": (CROP_WIDTH, CROP_HEIGHT)}
        | {"upper": upper, "lower": lower, "bag": bag}
    )
    write_toml(file.with_suffix(".toml"), manifest)
    return file.with_suffix(".toml")


def read_embedder(manifest: Path) -> EmbedderNetwork:
    """The trainable form that `export_embedder` left beside `manifest`."""
    network = EmbedderNetwork()
    network.load_state_dict(load_file(manifest.with_suffix(".safetensors")))
    return network
