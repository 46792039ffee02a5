"""Embedding folders of pictures."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from camtrail_models.arrays import Floats
from camtrail_models.description import Description
from camtrail_models.embedder import Embedder
from camtrail_models.pictures import SUFFIXES, read_picture
from camtrail_tools.output import counted, progress, say
from camtrail_wire.errors import CamtrailError


def embed_folders(embedder: Embedder, folders: list[Path], out: Path) -> None:
    for folder in folders:
        if not folder.is_dir():
            raise CamtrailError(f"{folder} is not a folder.")
    found = (path for folder in folders for path in sorted(folder.resolve().rglob("*")))
    paths = [
        path for path in dict.fromkeys(found) if path.suffix.lower() in SUFFIXES and path.is_file()
    ]
    vectors = embed_files(embedder, paths)
    if not vectors:
        raise CamtrailError(f"There is no picture in {', '.join(map(str, folders))}.")
    names = np.array([path.name for path in vectors])
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("wb") as file:
        np.savez(file, names=names, vectors=np.stack(list(vectors.values())))
    if repeats := len(names) - len(set(names)):
        say(f"Note: {counted(repeats, 'name')} recur. Rows are in order of folder and path.")
    say(f"Wrote {counted(len(vectors), 'vector')} to {out}.")


def embed_files(embedder: Embedder, paths: list[Path]) -> dict[Path, Floats]:
    return {path: said.vector for path, said in describe_files(embedder, paths).items()}


def describe_files(embedder: Embedder, paths: list[Path]) -> dict[Path, Description]:
    """A file that is no picture is named, and left out."""

    def embed(path: Path) -> Description | None:
        try:
            return embedder.describe_still(read_picture(path))
        except CamtrailError as error:
            say(f"Skipped: {error}")
            return None

    cv2.setNumThreads(1)
    threads = ThreadPoolExecutor(os.cpu_count())
    try:
        with progress() as bar:
            done = (
                bar.track(threads.map(embed, paths), len(paths), description="Embedding")
                if paths
                else []
            )
            return {path: v for path, v in zip(paths, done, strict=True) if v is not None}
    finally:
        threads.shutdown(cancel_futures=True)
