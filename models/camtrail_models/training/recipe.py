"""What a training run reads and for how long it runs. Recipes are TOML files."""

from pydantic import Field

from camtrail_wire.kinds import Kind
from camtrail_wire.toml_files import Table


class Schedule(Table):
    steps: int = Field(gt=0)
    learning_rate: float = Field(gt=0)
    seed: int = 0


class BoxSource(Table):
    """Pictures in `images` folders, with YOLO boxes or outlines in `labels` folders beside them."""

    pictures: str = Field(description="A glob pattern under the data folder.")
    share: float = Field(gt=0, description="How often it is drawn, relative to the others.")
    kinds: dict[int, Kind] = Field(description="What each of its class numbers stands for.")
    squeezed: float = Field(1.0, description="Usual true width over stored width.")


class DetectorRecipe(Schedule):
    batch: int = Field(16, gt=1)
    sources: list[BoxSource] = Field(min_length=1)
    sure_score: float = Field(0.5, description="Passed on to the manifest, as is the next.")
    weak_score: float = 0.15


class EmbedderRecipe(Schedule):
    people_per_batch: int = Field(16, gt=1)
    sources: list[str] = Field(
        min_length=1,
        description="Glob patterns for crops whose names begin with a person's number and `_`.",
    )
