"""Label clips and pictures with a large detector, to teach the small one what such cameras see."""

import re
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from camtrail_models.arrays import Picture
from camtrail_models.training.camera_effects import as_batch
from camtrail_models.training.loop import device, quick_precision
from camtrail_wire.kinds import KINDS, Kind

REPOSITORY = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
COCO_NAMES: dict[Kind, tuple[str, ...]] = {
    "person": ("person",),
    "bag": ("backpack", "handbag", "suitcase"),
    "bike": ("bicycle", "motorcycle"),
    "vehicle": ("car", "bus", "truck"),
}
SURE = 0.8
LONG_SIDE, MOST_ZOOM = 640, 1.25
MOMENTS = (0.15, 0.85)  # of each clip's length

# The published weights are named for timm's ResNet, which needs torchvision. Transformers has
# the same network under other names.
_RENAMES = (
    (r"conv_encoder\.model\.conv1", "model.embedder.embedder.convolution"),
    (r"conv_encoder\.model\.bn1", "model.embedder.embedder.normalization"),
    (r"conv_encoder\.model\.layer(\d)", lambda m: f"model.encoder.stages.{int(m[1]) - 1}.layers"),
    (r"\.conv(\d)", lambda m: f".layer.{int(m[1]) - 1}.convolution"),
    (r"\.bn(\d)", lambda m: f".layer.{int(m[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
    (r"out_proj", "o_proj"),
    (r"\.fc(\d)", r".mlp.fc\1"),
)


class Teacher:
    def __init__(self) -> None:
        published = DetrConfig.from_pretrained(REPOSITORY, revision=REVISION)
        backbone = ResNetConfig.from_dict({"out_features": ["stage4"]})
        config = DetrConfig(backbone_config=backbone, id2label=published.id2label)
        weights = load_file(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION))
        for old, new in _RENAMES:
            weights = {re.sub(old, new, name): value for name, value in weights.items()}
        self._network: torch.nn.Module = DetrForObjectDetection(config)
        self._network.train(False)
        self._network.load_state_dict({name: weights[name] for name in self._network.state_dict()})
        self._network.to(device(), memory_format=torch.channels_last)
        numbers = {name: number for number, name in (published.id2label or {}).items()}
        self._columns = [[numbers[name] for name in COCO_NAMES[kind]] for kind in KINDS]

    @torch.inference_mode()
    def label(self, picture: Picture) -> str:
        """A YOLO label file, with classes numbered as in `KINDS`."""
        with quick_precision():
            found = self._network(as_batch([picture]).to(device()))
        chances = found.logits[0].float().softmax(1)
        scores, kinds = torch.stack([chances[:, c].sum(1) for c in self._columns]).max(0)
        boxes = found.pred_boxes[0].float()
        corner_and_size = torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]], 1)
        kept = cv2.dnn.NMSBoxesBatched(
            corner_and_size.tolist(), scores.tolist(), kinds.tolist(), SURE, 0.55
        )
        return "".join(f"{kinds[i]} {' '.join(f'{v:.4f}' for v in boxes[i])}\n" for i in kept)


def label_picture(teacher: Teacher, picture: Picture, out: Path, name: str) -> None:
    """Write the picture to `out`/images and its labels to `out`/labels, unless they are there."""
    labels = out / "labels" / f"{name}.txt"
    if labels.exists():
        return
    for folder in ("images", "labels"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    zoom = min(LONG_SIDE / max(picture.shape), MOST_ZOOM)
    resized = np.asarray(cv2.resize(picture, None, fx=zoom, fy=zoom), np.uint8)
    cv2.imencode(".jpg", resized)[1].tofile(out / "images" / f"{name}.jpg")
    labels.write_text(teacher.label(resized))


def label_clip(teacher: Teacher, clip: Path, out: Path) -> None:
    with av.open(clip) as container:
        length = sum(packet.size > 0 for packet in container.demux(video=0))
    wanted = {int(moment * length) for moment in MOMENTS}
    with av.open(clip) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if number in wanted:
                picture = np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)
                label_picture(teacher, picture, out, f"{clip.stem}-{number}")
