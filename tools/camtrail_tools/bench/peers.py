"""Manifests for the public models that Camtrail is measured against."""

import json
from pathlib import Path

_YOLO = 'input_size = [640, 640]\ncolour_order = "rgb"\nscale = 1\nsure_score = 0.5\n'
MANIFESTS = {
    "yolox_nano": 'input_size = [416, 416]\ncolour_order = "bgr"\nscale = 255\nlayout = "yolox"\n',
    "yolov5n_fp16": _YOLO + 'layout = "yolov5"\n',
    "yolov8n_int8": _YOLO + 'layout = "yolov8"\n',
    "osnet_x0_25_msmt17": (
        'input_size = [128, 256]\ncolour_order = "rgb"\nscale = 1\n'
        "mean = [0.485, 0.456, 0.406]\nstd = [0.229, 0.224, 0.225]\n"
    ),
}


def peer_manifest(name: str, shared: Path, folder: Path) -> Path:
    model = json.dumps(str(shared.absolute() / "peers" / f"{name}.onnx"))
    manifest = folder / f"{name}.toml"
    manifest.write_text(f"file = {model}\n{MANIFESTS[name]}")
    return manifest
