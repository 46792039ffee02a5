"""An ONNX model, fed as its manifest says."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from camtrail_models.arrays import Floats, Picture
from camtrail_models.manifest import Device, Manifest, file_digest
from camtrail_wire.errors import CamtrailError

_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_PROVIDERS = {  # and the build of onnxruntime that has each
    "cpu": ("CPUExecutionProvider", "onnxruntime"),
    "openvino": ("OpenVINOExecutionProvider", "onnxruntime-openvino"),
    "cuda": ("CUDAExecutionProvider", "onnxruntime-gpu"),
}


class Session:
    """Runs on the calling thread, which costs least. It is cameras that run side by side."""

    def __init__(self, manifest: Manifest, manifest_path: Path, device: Device) -> None:
        self.file = manifest_path.parent / manifest.file
        self._manifest_path = manifest_path
        self._swap_colours = manifest.colour_order == "rgb"
        std = np.array(manifest.std, np.float32)[:, None, None]
        self._gain = manifest.scale / 255 / std
        self._bias = np.array(manifest.mean, np.float32)[:, None, None] / std
        if not self.file.is_file():
            raise CamtrailError(f"{manifest_path} names the model {self.file}, which is missing.")
        self.digest = file_digest(self.file)
        if manifest.sha256 not in (None, self.digest):
            raise self.misfit("its content is not what `sha256` pins")
        provider, package = _PROVIDERS[device]
        lacking = (
            f'`inference = "{device}"` needs {package} in place of onnxruntime, and its driver.'
        )
        if provider not in onnxruntime.get_available_providers():
            raise CamtrailError(lacking)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(self.file, options, [provider])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise CamtrailError(f"{self.file} is not a usable ONNX model: {error}") from error
        if provider not in self._session.get_providers():  # it has fallen back to the CPU
            raise CamtrailError(lacking)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _INPUT_TYPES:
            raise self.misfit("it must take one float tensor of batch, 3, height and width")
        self._input = inputs[0]
        self._output = self._session.get_outputs()[0].name

    def misfit(self, why: str) -> CamtrailError:
        return CamtrailError(f"{self.file} does not fit {self._manifest_path}: {why}.")

    def try_size(self, width: int, height: int) -> Floats:
        """The output for a plain grey picture of this size, if the model takes it."""
        wanted = (1, 3, height, width)
        for fixed, given in zip(self._input.shape, wanted, strict=True):
            if isinstance(fixed, int) and fixed != given:
                shape = " x ".join(str(side or "any") for side in self._input.shape)
                raise self.misfit(
                    f"it takes {shape} (batch, colours, height, width), unlike input_size"
                )
        try:
            return self.run(np.full((height, width, 3), 114, np.uint8))
        except Exception as error:
            raise self.misfit(f"it fails at an input_size of {width} x {height}") from error

    def blob(self, picture: Picture) -> Floats:
        blob = np.array(cv2.split(picture)[:: -1 if self._swap_colours else 1], np.float32)[None]
        blob *= self._gain
        blob -= self._bias
        return blob.astype(_INPUT_TYPES[self._input.type], copy=False)

    def run(self, picture: Picture) -> Floats:
        output = self._session.run([self._output], {self._input.name: self.blob(picture)})[0]
        return np.asarray(output[0], np.float32)
