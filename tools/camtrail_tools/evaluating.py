"""Scoring a model on the tests of a recipe."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_models.training.detector_scores import judge
from camtrail_models.training.embedder_scores import outfit_scores, ranking_scores
from camtrail_models.training.labelled_crops import read_outfits
from camtrail_models.training.labelled_pictures import read_source
from camtrail_models.training.recipe import DetectorRecipe, EmbedderRecipe, Source
from camtrail_tools.embedding import describe_files
from camtrail_tools.output import progress
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import read_toml


@dataclass(frozen=True, slots=True)
class Figure:
    test: str
    measure: str
    percent: float


def evaluate(model: Detector | Embedder, recipe_file: Path, data: Path) -> list[Figure]:
    if isinstance(model, Detector):
        shares = _detector(model, read_toml(recipe_file, DetectorRecipe), data)
    else:
        shares = _embedder(model, read_toml(recipe_file, EmbedderRecipe), data)
    figures = [Figure(test, measure, round(100 * share, 1)) for test, measure, share in shares]
    if not figures:
        raise CamtrailError(f"{recipe_file} has no [tests] with anything to find in {data}.")
    return figures


def _detector(
    detector: Detector, recipe: DetectorRecipe, data: Path
) -> Iterator[tuple[str, str, float]]:
    every = {name: read_source(data, test) for name, test in recipe.tests.items()}
    for name, pictures in every.items():
        with progress() as bar:
            outcomes = judge(
                detector, bar.track(pictures, description=name), recipe.tests[name].side
            )
        for kind, outcome in outcomes.items():
            if outcome.objects:
                yield name, f"{kind} AP50", outcome.average_precision
                yield name, f"{kind} calibration error", outcome.calibration_error


def _embedder(
    embedder: Embedder, recipe: EmbedderRecipe, data: Path
) -> Iterator[tuple[str, str, float]]:
    for name, test in recipe.tests.items():
        outfits = read_outfits(data / test.attributes) if test.attributes else {}
        queries, gallery = (
            describe_files(embedder, Source(pictures=pattern, only=test.only).paths(data))
            for pattern in (test.queries, test.gallery)
        )
        vectors = (
            {path: said.vector for path, said in side.items()} for side in (queries, gallery)
        )
        shares = ranking_scores(test, *vectors) | outfit_scores(test, gallery, outfits)
        yield from ((name, measure, share) for measure, share in shares.items())
