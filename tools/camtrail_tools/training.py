"""Training from the command line, with progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from camtrail_models.training.recipe import DetectorRecipe, EmbedderRecipe
from camtrail_tools.output import counted, progress, say, spinner
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import read_toml


@contextmanager
def needing_torch() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as missing:
        raise CamtrailError(
            f'This needs {missing.name}. In a clone of Camtrail, run: pip install ".[train]"'
        ) from missing


@contextmanager
def training_bar() -> Iterator[Callable[[int, int, float], None]]:
    with progress() as bar:
        task = bar.add_task("Reading the data", total=None)
        yield lambda step, steps, loss: bar.update(
            task, completed=step, total=steps, description=f"Step {step}, loss {loss:.2f}"
        )


def train(network: str, recipe_file: Path, data: Path, checkpoint: Path) -> None:
    with needing_torch():
        from camtrail_models.training import runs

    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with training_bar() as on_step:
        if network == "detector":
            runs.train_detector(read_toml(recipe_file, DetectorRecipe), data, checkpoint, on_step)
        else:
            runs.train_embedder(read_toml(recipe_file, EmbedderRecipe), data, checkpoint, on_step)
    say(f"Trained. Next: camtrail models export {network}, with the same options and --out DIR.")


def export(
    network: str, recipe_file: Path, data: Path, checkpoint: Path, out: Path, *, quantise: bool
) -> None:
    with needing_torch():
        from camtrail_models.training.export import export_detector, export_embedder

    if not checkpoint.is_file():
        raise CamtrailError(f"There is no checkpoint {checkpoint}.")
    places = data, checkpoint, out
    with spinner("Exporting"):
        if network == "detector":
            made = export_detector(
                read_toml(recipe_file, DetectorRecipe), *places, quantise=quantise
            )
        else:
            made = export_embedder(
                read_toml(recipe_file, EmbedderRecipe), *places, quantise=quantise
            )
    say(f"Wrote {made}. Next: camtrail models add {out} --manifest {made}")


def label(files: list[Path], out: Path) -> None:
    from camtrail_edge.video.recording import Recording
    from camtrail_models.pictures import SUFFIXES, read_picture

    with needing_torch():
        from camtrail_models.training.teacher import Teacher, label_clip, label_picture

    if len({file.stem for file in files}) < len(files):
        raise CamtrailError("Two files have the same stem, which names their pictures. Rename one.")
    clips = {file for file in files if file.suffix.lower() not in SUFFIXES}
    for clip in sorted(clips):
        Recording.open(clip)
    teacher = Teacher()
    with progress() as bar:
        for file in bar.track(files, description="Labelling"):
            if file in clips:
                label_clip(teacher, file, out)
            else:
                label_picture(teacher, read_picture(file), out, file.stem)
    say(f"Labelled {counted(len(files), 'file')} into {out}.")
