"""From a torch network to an ONNX file that runs on 8-bit integers."""

import re
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime import quantization
from onnxruntime.quantization.shape_inference import quant_pre_process
from torch import Tensor, nn

from camtrail_models.arrays import Floats


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Tensor) -> None:
        self._feeds: Iterator[dict[str, Floats]] = (
            {"pictures": picture[None].contiguous().numpy()} for picture in pictures
        )

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def write_int8(
    network: nn.Module, samples: Tensor, out: Path, free_axes: dict[int, str], in_float: str | None
) -> None:
    """Layers whose names match `in_float` are not quantised. With None, none is."""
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
        if in_float is None:
            shutil.copyfile(prepared, out)
            return
        nodes = [node.name for node in onnx.load(prepared).graph.node]
        quantization.quantize_static(
            prepared,
            out,
            _Samples(samples),
            op_types_to_quantize=["Conv", "Relu", "Clip", "Add", "Resize"],
            nodes_to_exclude=[name for name in nodes if re.search(in_float, name)],
            per_channel=True,
            # 7-bit weights: without VNNI, x86 sums pairs of products in 16 bits and saturates.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"CalibMovingAverage": True},
        )
