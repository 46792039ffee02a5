"""Training from the command line, with progress."""

from pathlib import Path

from camtrail_tools.output import counted, progress, say
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import read_toml

try:
    from camtrail_models.training import export as exporting
    from camtrail_models.training import runs
    from camtrail_models.training.recipe import DetectorRecipe, EmbedderRecipe
except ModuleNotFoundError as missing:
    raise CamtrailError(
        f'This needs {missing.name}. In a clone of Camtrail, run: pip install ".[train]"'
    ) from missing


def train(network: str, recipe_file: Path, data: Path, checkpoint: Path) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with progress() as bar:
        task = bar.add_task("Reading the data", total=None)

        def on_step(step: int, steps: int, loss: float) -> None:
            bar.update(
                task, completed=step, total=steps, description=f"Step {step}, loss {loss:.2f}"
            )

        if network == "detector":
            runs.train_detector(read_toml(recipe_file, DetectorRecipe), data, checkpoint, on_step)
        else:
            runs.train_embedder(read_toml(recipe_file, EmbedderRecipe), data, checkpoint, on_step)
    say(f"Trained. Next: camtrail models export {network}, with the same options and --out DIR.")


def export(network: str, recipe_file: Path, data: Path, checkpoint: Path, out: Path) -> None:
    if not checkpoint.is_file():
        raise CamtrailError(f"There is no checkpoint {checkpoint}.")
    if network == "detector":
        manifest = exporting.export_detector(
            read_toml(recipe_file, DetectorRecipe), data, checkpoint, out
        )
    else:
        manifest = exporting.export_embedder(
            read_toml(recipe_file, EmbedderRecipe), data, checkpoint, out
        )
    say(f"Wrote {manifest}. To use it, set `{network}` under [models] in settings.toml.")


def label(clips: list[Path], out: Path) -> None:
    from camtrail_edge.video.recording import Recording
    from camtrail_models.training.teacher import Teacher, label_clip

    if len({clip.stem for clip in clips}) < len(clips):
        raise CamtrailError("Two clips have the same stem, which names their pictures. Rename one.")
    for clip in clips:
        Recording.open(clip)
    teacher = Teacher()
    with progress() as bar:
        for clip in bar.track(clips, description="Labelling"):
            label_clip(teacher, clip, out)
    say(f"Labelled {counted(len(clips), 'clip')} into {out}.")
