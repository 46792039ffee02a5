"""From a checkpoint to an int8 ONNX file with its manifest."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from onnxruntime.quantization.shape_inference import quant_pre_process
from torch import Tensor, nn

from camtrail_models.arrays import Floats
from camtrail_models.training.backbone import IMAGENET_MEAN, IMAGENET_STD
from camtrail_models.training.camera_effects import as_batch
from camtrail_models.training.detector_data import Scenes
from camtrail_models.training.detector_network import DetectorNetwork
from camtrail_models.training.embedder_data import People
from camtrail_models.training.embedder_network import CROP_HEIGHT, CROP_WIDTH, EmbedderNetwork
from camtrail_models.training.loop import load_average
from camtrail_models.training.recipe import DetectorRecipe, EmbedderRecipe
from camtrail_wire.kinds import KINDS

CALIBRATION_PICTURES = 128
# The first three layers lose most to 8 bits and gain least speed. The last one's box offsets and
# class logits have ranges too unlike to share a scale.
KEPT_IN_FLOAT = r"conv_stem|/blocks\.0/|predict"
_FEED = f"""colour_order = "rgb"
scale = 1
mean = {list(IMAGENET_MEAN)}
std = {list(IMAGENET_STD)}
"""


class _Scored(nn.Module):
    """The detector with chances in place of logits."""

    def __init__(self) -> None:
        super().__init__()
        self.network = DetectorNetwork()

    def forward(self, pictures: Tensor) -> Tensor:
        rows = self.network(pictures)
        return torch.cat([rows[..., :4], rows[..., 4:].sigmoid()], 2)


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Tensor) -> None:
        self._feeds: Iterator[dict[str, Floats]] = (
            {"pictures": picture[None].contiguous().numpy()} for picture in pictures
        )

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def export_detector(recipe: DetectorRecipe, data: Path, checkpoint: Path, out: Path) -> Path:
    scored = _Scored()
    load_average(scored.network, checkpoint)
    scenes, random = Scenes(data, recipe.sources), np.random.default_rng(recipe.seed)
    samples = as_batch([scenes.draw(random).pixels for _ in range(CALIBRATION_PICTURES)])
    _write_int8(scored, samples, out / "detector.onnx", {2: "height", 3: "width"})
    classes = ", ".join(f"{kind} = [{number}]" for number, kind in enumerate(KINDS))
    manifest = out / "detector.toml"
    manifest.write_text(
        f'file = "detector.onnx"\ninput_size = "any"\n{_FEED}layout = "camtrail"\n'
        f"classes = {{ {classes} }}\n"
        f"sure_score = {recipe.sure_score}\nweak_score = {recipe.weak_score}\n"
    )
    return manifest


def export_embedder(recipe: EmbedderRecipe, data: Path, checkpoint: Path, out: Path) -> Path:
    network = EmbedderNetwork()
    load_average(network, checkpoint, "network.")
    people, random = People(data, recipe.sources), np.random.default_rng(recipe.seed)
    crops = [people.batch(2, random)[0][0] for _ in range(CALIBRATION_PICTURES)]
    _write_int8(network, as_batch(crops), out / "embedder.onnx", {})
    manifest = out / "embedder.toml"
    manifest.write_text(
        f'file = "embedder.onnx"\ninput_size = [{CROP_WIDTH}, {CROP_HEIGHT}]\n{_FEED}'
    )
    return manifest


def _write_int8(network: nn.Module, samples: Tensor, out: Path, free_axes: dict[int, str]) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        plain, prepared = Path(folder, "plain.onnx"), Path(folder, "prepared.onnx")
        torch.onnx.export(
            network.eval(),
            (samples[:1].contiguous(),),
            plain,
            input_names=["pictures"],
            output_names=["output"],
            dynamic_axes={"pictures": free_axes},
            opset_version=17,
            dynamo=False,
        )
        quant_pre_process(plain, prepared, skip_symbolic_shape=True)
        nodes = [node.name for node in onnx.load(prepared).graph.node]
        quantization.quantize_static(
            prepared,
            out,
            _Samples(samples),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            nodes_to_exclude=[name for name in nodes if re.search(KEPT_IN_FLOAT, name)],
            per_channel=True,
            # 7-bit weights: without VNNI, x86 sums pairs of products in 16 bits and saturates.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"CalibMovingAverage": True},
        )
