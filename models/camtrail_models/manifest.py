"""The small TOML file that says how to feed an ONNX model and read its answer."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import Kind
from camtrail_wire.records import COLOURS, Colour
from camtrail_wire.toml_files import Table

BUNDLED = Path(__file__).parent / "bundled"
BUNDLED_DETECTOR = BUNDLED / "detector.toml"
BUNDLED_EMBEDDER = BUNDLED / "embedder.toml"

Side = Annotated[int, Field(ge=16, le=4096)]
Score = Annotated[float, Field(gt=0, lt=1)]


def file_digest(file: Path) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise CamtrailError(f"Cannot read the model {file}: {error.strerror}.") from error


Device = Literal["cpu", "openvino", "cuda"]


class Manifest(Table):
    file: Path
    """The ONNX file, relative to the manifest."""
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    """If given, a file with other content is refused."""
    colour_order: Literal["rgb", "bgr"]
    scale: PositiveFloat
    """The value that a full pixel (255) has for the model: usually 1 or 255."""
    mean: tuple[float, float, float] = (0, 0, 0)
    """Subtracted after scaling, in the model's colour order."""
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1, 1, 1)
    """Divides what is left."""


class DetectorManifest(Manifest):
    input_size: tuple[Side, Side] | Literal["any"]
    """Width and height, or "any" if the model takes every multiple of 32."""
    layout: Literal["camtrail", "yolox", "yolov5", "yolov8"]
    """The family whose output the model shares."""
    classes: dict[Kind, Annotated[list[NonNegativeInt], Field(min_length=1)]] = Field(
        {"person": [0], "bag": [24, 26, 28], "bike": [1, 3], "vehicle": [2, 5, 7]}, min_length=1
    )
    """The model's class numbers for each kind. The default suits models trained on COCO."""
    sure_score: Score = 0.6
    """A detection this good starts a track. Lower finds more people and more clutter."""
    weak_score: Score = 0.15
    """A detection this good can keep a track going for a while."""

    @model_validator(mode="after")
    def _scores_are_in_order(self) -> Self:
        if self.weak_score > self.sure_score:
            raise ValueError("weak_score cannot be above sure_score")
        return self


class EmbedderManifest(Manifest):
    input_size: tuple[Side, Side]
    """Width and height."""
    layout: Literal["vector"] = "vector"
    """One vector for each crop, compared by cosine."""
    upper: list[Colour] = Field(default=[], max_length=len(COLOURS))
    """If the vector is followed by logits for the upper body's colour, their names."""
    lower: list[Colour] = Field(default=[], max_length=len(COLOURS))
    """The same for the lower body. These come next."""
    bag: bool = False
    """Whether a logit for "carries a bag" comes last."""
