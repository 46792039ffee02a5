"""Taking a user's own model into a site."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from camtrail_models.arrays import Picture
from camtrail_models.boxes import crop
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_models.library import read_manifest
from camtrail_models.manifest import DetectorManifest, file_digest
from camtrail_models.pictures import read_picture
from camtrail_tools.output import counted, say
from camtrail_tools.simulator.figures import line_up
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import KINDS
from camtrail_wire.toml_files import write_toml

HUB = "hf:"
CHECK_SIDE = 640


def add(
    site: Site, source: str, manifest_file: Path | None, sha256: str | None, picture: Path | None
) -> None:
    site.settings  # noqa: B018  # a bad settings file stops this before any download
    manifest_file = manifest_file or _only_manifest(source)
    manifest = read_manifest(manifest_file)
    pin = (sha256 or manifest.sha256 or "").lower()
    shown = read_picture(picture) if picture else line_up(0)[0]
    with TemporaryDirectory() as scratch:
        if source.startswith(HUB):
            file = _download(source.removeprefix(HUB), manifest.file, pin, Path(scratch))
        else:
            file = Path(source, manifest.file).absolute()
        found = file_digest(file)
        if pin and found != pin:
            raise CamtrailError(f"{manifest.file} has the SHA-256 {found}, and not {pin}.")
        trial = Path(scratch, manifest_file.name)
        write_toml(trial, manifest.model_copy(update={"file": file, "sha256": found}))
        try:
            model = Detector(trial) if isinstance(manifest, DetectorManifest) else Embedder(trial)
        except CamtrailError as error:
            raise CamtrailError(str(error).replace(str(trial), str(manifest_file))) from error
        if isinstance(model, Detector):
            report, checked = _check_detector(model, shown, drawn=picture is None)
        else:
            report, checked = _check_embedder(model, shown)
        kept = site.adopt(model)
    cv2.imencode(".jpg", checked)[1].tofile(kept.with_name("check.jpg"))
    say(f"{report}: see {kept.with_name('check.jpg')}.\nIts SHA-256 is {found}.")
    say(f"It is now this site's {kept.stem}. Restart anything that is running on the site.")


def _only_manifest(source: str) -> Path:
    if not source.startswith(HUB) and not Path(source).is_dir():
        raise CamtrailError(f"{source} is neither a folder nor `{HUB}OWNER/NAME`.")
    found = [] if source.startswith(HUB) else sorted(Path(source).glob("*.toml"))
    if len(found) != 1:
        raise CamtrailError(f"Name the manifest that describes the model in {source}: --manifest.")
    return found[0]


def _download(repository: str, file: Path, pin: str, folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    if not re.fullmatch("[0-9a-f]{64}", pin):
        raise CamtrailError(
            "A download must be pinned. Give --sha256 the 64 digits that the file's page shows."
        )
    name, _, revision = repository.partition("@")
    try:
        return Path(
            hf_hub_download(name, file.as_posix(), revision=revision or None, cache_dir=folder)
        )
    except Exception as error:  # the hub lets through those of whichever HTTP library it uses
        why = " ".join(str(error).split())
        raise CamtrailError(f"Cannot fetch {file} from {name}: {why}") from error


def _check_detector(detector: Detector, picture: Picture, *, drawn: bool) -> tuple[str, Picture]:
    found = detector.detect(picture, min(1.0, CHECK_SIDE / max(picture.shape)))
    sure = found[found.scores >= detector.manifest.sure_score]
    people = int((sure.kinds == KINDS.index("person")).sum())
    if not people:
        instead = ", or give a photograph as --picture" if drawn else ""
        raise CamtrailError(
            "The detector finds nobody in the picture. Check `colour_order`, `scale`, `classes` "
            f"and `sure_score` in its manifest{instead}."
        )
    marked = picture.copy()
    for box, kind, score in zip(sure.boxes.astype(int), sure.kinds, sure.scores, strict=True):
        cv2.rectangle(marked, box[:2], box[2:], (0, 255, 0), 2)
        cv2.putText(marked, f"{KINDS[kind]} {score:.2f}", box[:2], 0, 0.45, (0, 0, 255))
    return f"It finds {counted(people, 'person', 'people')} in the picture", marked


def _check_embedder(embedder: Embedder, picture: Picture) -> tuple[str, Picture]:
    """Each person must be more like their own mirror image, a little shifted, than like others."""
    found = Detector().detect(picture, min(1.0, CHECK_SIDE / max(picture.shape)))
    boxes = found[(found.kinds == KINDS.index("person")) & (found.scores > 0.6)].boxes[:6]
    if len(boxes) < 2:
        raise CamtrailError("Checking an embedder takes a picture of two or more people.")
    moved = boxes + 0.03 * (boxes[:, 3:] - boxes[:, 1:2])
    rows = [crop(picture, box) for box in boxes], [crop(picture, box)[:, ::-1] for box in moved]
    first, second = (np.array([embedder.describe(each).vector for each in row]) for row in rows)
    cosines = first @ second.T
    margins = np.diag(cosines) - (cosines - 2 * np.eye(len(boxes))).max(axis=1)
    if not np.median(margins) > 0.01:
        raise CamtrailError(
            "The embedder cannot tell the people in the picture apart. Check `scale`, `mean` and "
            "`std` in its manifest."
        )
    tiles = [np.hstack([cv2.resize(each, (64, 128)) for each in row]) for row in rows]
    sheet = np.vstack(tiles).astype(np.uint8)
    return f"It tells {(margins > 0).sum()} of the picture's {len(boxes)} people apart", sheet
