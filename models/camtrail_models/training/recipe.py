"""What a network learns from, for how long, and what it is scored on. Recipes are TOML files."""

from pathlib import Path

from pydantic import Field

from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import Kind
from camtrail_wire.toml_files import Table


class Schedule(Table):
    steps: int = Field(gt=0)
    learning_rate: float = Field(gt=0)
    seed: int = 0


class Source(Table):
    pictures: str
    """A glob pattern under the data folder."""
    only: list[Path] = []
    """Text files under the data folder. Each line begins with the name of a picture to use."""

    def paths(self, data: Path) -> list[Path]:
        try:
            paths = sorted(data.glob(self.pictures))
        except (ValueError, NotImplementedError) as error:
            raise CamtrailError(
                f"{self.pictures!r} is no pattern under {data}: {error}."
            ) from error
        if self.only:
            texts = ((data / file).read_text("utf-8-sig", "replace") for file in self.only)
            lines = "\n".join(texts).splitlines()
            listed = {Path(word).name for line in lines for word in line.split()[:1]}
            paths = [path for path in paths if path.name in listed or path.stem in listed]
        if not paths:
            raise CamtrailError(f"No picture matches {data / self.pictures}.")
        return paths


class BoxSource(Source):
    """Pictures with boxes or outlines, as `label_files` reads them."""

    kinds: dict[str, Kind]
    """What each of its class numbers or names stands for."""
    coco: Path | None = None
    """The COCO JSON file with its labels, under the data folder."""
    share: float = Field(default=1, gt=0)
    """How often it is drawn, relative to the others."""
    squeezed: float = Field(default=1.0, gt=0)
    """Usual true width over stored width."""


class BoxTest(BoxSource):
    side: int = Field(default=416, ge=32, le=4096)
    """Each picture's longer side is brought to this."""


class DetectorRecipe(Schedule):
    batch: int = Field(default=16, gt=1)
    sources: list[BoxSource] = Field(min_length=1)
    tests: dict[str, BoxTest] = {}
    sure_score: float = Field(default=0.6, gt=0, lt=1)
    """Passed on to the manifest, as is the next."""
    weak_score: float = Field(default=0.1, gt=0, lt=1)


class CropSource(Source):
    """Crops of people."""

    person: str = r"(.*/[^/_]*)_[^/]*$"
    """A regular expression. Its groups, found in a crop's path, name the person."""
    attributes: Path | None = None
    """Market-1501's file of colours and bags, under the data folder."""
    share: float = Field(default=1, gt=0)


class CropTest(Table):
    queries: str
    gallery: str
    """Glob patterns under the data folder."""
    only: list[Path] = []
    person: str = r"([^/_]*)_[^/]*$"
    """As in a source. As in Market-1501, person -1 is left out of the gallery."""
    camera: str | None = None
    """Likewise. If given, a person's crops from the query's own camera are left out."""
    attributes: Path | None = None


class EmbedderRecipe(Schedule):
    people_per_batch: int = Field(default=16, gt=3)
    sources: list[CropSource] = Field(min_length=1)
    tests: dict[str, CropTest] = {}
