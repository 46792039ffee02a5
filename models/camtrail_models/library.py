"""A site's own copies of its models, each in a folder named for its content."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ConfigDict

from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_models.manifest import DetectorManifest, EmbedderManifest, file_digest
from camtrail_wire.toml_files import Table, read_toml, write_toml


class _Layout(Table):
    model_config = ConfigDict(extra="ignore")

    layout: str = "vector"


def keep(model: Detector | Embedder, library: Path) -> Path:
    """Copy the model, pinned by its hash, unless it is there. Returns the copy's manifest."""
    role = "detector" if isinstance(model, Detector) else "embedder"
    kept = library / f"{role}-{model.name}" / f"{role}.toml"
    if not kept.exists():
        library.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=library, prefix=".") as scratch:
            partial = Path(scratch, "model")
            partial.mkdir()
            file = shutil.copyfile(model.file, partial / f"{role}.onnx")
            changes = {"file": Path(file.name), "sha256": file_digest(file)}
            write_toml(partial / kept.name, model.manifest.model_copy(update=changes))
            try:
                partial.rename(kept.parent)
            except OSError:
                if not kept.exists():  # or else another process has just done the same
                    raise
    return kept


def earlier_embedder(name: str, library: Path) -> Embedder | None:
    """The embedder that made vectors named `name`, if the site has ever run it."""
    kept = [
        path for path in library.glob("embedder-*/embedder.toml") if path.parent.name[9:] == name
    ]
    return Embedder(kept[0]) if kept else None


def read_manifest(path: Path) -> DetectorManifest | EmbedderManifest:
    """Its `layout` says which it is."""
    is_embedder = read_toml(path, _Layout).layout == "vector"
    return read_toml(path, EmbedderManifest) if is_embedder else read_toml(path, DetectorManifest)
