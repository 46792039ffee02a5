"""At central: checking what is to be pushed, signing it, and beginning its rollout."""

import io
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import closing, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from camtrail_central.enrolment import LOCAL_BOX
from camtrail_central.fleet import rollouts, status
from camtrail_tools.appliance import releases
from camtrail_tools.output import counted, say
from camtrail_tools.settings import Settings
from camtrail_tools.site import Site, operator
from camtrail_tools.updates.loads import pushable, unpacked_bytes
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import own_seed, parse_key
from camtrail_wire.locks import hold
from camtrail_wire.pushes import File, Load
from camtrail_wire.toml_files import read_toml

_BUNDLED_EMBEDDER = "camtrail_models/bundled/embedder"


@dataclass(frozen=True, slots=True)
class Terms:
    """Boxes go by name."""

    plan: rollouts.Plan
    patience_s: float
    hold_s: float
    key_file: Path | None


def push_settings(site: Site, file: Path, terms: Terms) -> int:
    given = read_toml(file, Settings).model_dump(exclude_unset=True)
    if not given:
        raise CamtrailError(f"{file} is empty. To undo pushed settings, write only [analysis].")
    values = pushable(given, f"In {file}")
    label = ", ".join(f"{k} = {v:g}" for table in values.values() for k, v in table.items())
    return _push(site, Load("settings", label or "each box's own", settings=values), [], terms)


def push_model(
    site: Site,
    terms: Terms,
    source: str,
    manifest: Path | None,
    sha256: str | None,
    picture: Path | None,
) -> int:
    from camtrail_tools.adding import add

    site.open_archive().close()  # before the slow part
    with TemporaryDirectory() as scratch:
        with redirect_stderr(io.StringIO()):  # what it says there is of the scratch site
            add(Site(Path(scratch)), source, manifest, sha256, picture)
        (kept,) = Path(scratch).glob("models/*/*.toml")
        is_embedder = kept.stem == "embedder"
        if is_embedder:
            _keep_embedder(site, kept)
        load = Load("embedder" if is_embedder else "detector", kept.parent.name.partition("-")[2])
        return _push(site, load, [kept, kept.with_suffix(".onnx")], terms)


def push_software(site: Site, bundle: Path, terms: Terms) -> int:
    site.open_archive().close()
    target = releases.Manifest.read(bundle).target
    if target.role != "edge":
        raise CamtrailError(f"The bundle in {bundle} is for central, and not for a box.")
    manifest = releases.verified(bundle, target)
    wheels = [bundle / name for name in manifest.sha256]
    own = [wheel for wheel in wheels if wheel.name.startswith("camtrail-")]
    if not own or not any(wheel.name.startswith("pip-") for wheel in wheels):
        raise CamtrailError(f"{bundle} lacks Camtrail or pip. Make it with `camtrail bundle`.")
    size = unpacked_bytes(wheels)
    with closing(site.open_archive()) as archive:
        said = [box.health for box in status.boxes(archive.catalogue, utc_ms()) if box.health]
    targets = {health.updates.target for health in said if health.updates} - {""}
    if said and str(target) not in targets:
        needs = f"They need {'; '.join(sorted(targets))}."
        raise CamtrailError(
            f"No box can take software for {target}. "
            + (needs if targets else "None of them was installed from a bundle.")
        )
    with zipfile.ZipFile(own[0]) as wheel, TemporaryDirectory() as scratch:
        # A new release may describe people with a new embedder.
        names = [name for name in wheel.namelist() if name.startswith(_BUNDLED_EMBEDDER)]
        if names:
            wheel.extractall(scratch, names)
            _keep_embedder(site, Path(scratch, f"{_BUNDLED_EMBEDDER}.toml"))
    load = Load("software", manifest.version, target=str(target), unpacked_bytes=size)
    return _push(site, load, wheels, terms)


def push_key(site: Site, public: str, terms: Terms) -> int:
    if terms.plan.only:
        raise CamtrailError("A signing key is for every box, so leave --box out.")
    check, signer = public.strip()[-8:], parse_key(public.strip()[:-8], "KEY")
    if shown_key(signer)[-8:] != check.lower():
        raise CamtrailError("KEY is mistyped. Give all that `camtrail fleet key` printed.")
    return _push(site, Load("key", signer.hex()[:16], signer=signer), [], terms)


def shown_key(signer: bytes) -> str:
    """With a checksum, since boxes that took a mistyped key could never be pushed to again."""
    return f"{signer.hex()}{zlib.crc32(signer):08x}"


def _keep_embedder(site: Site, manifest: Path) -> None:
    """Also the one that boxes came with, whichever central itself uses."""
    from camtrail_models.embedder import Embedder
    from camtrail_models.library import keep

    for embedder in (Embedder(manifest), Embedder()):
        keep(embedder, site.models)


def _push(site: Site, load: Load, paths: Iterable[Path], terms: Terms) -> int:
    if terms.key_file and not terms.key_file.is_file():
        raise CamtrailError(f"There is no key in {terms.key_file}.")
    seed = own_seed(terms.key_file) if terms.key_file else None
    files = {path: File(releases.sha256(path), path.stat().st_size) for path in paths}
    load = replace(load, files={path.name: file for path, file in files.items()})
    with (
        closing(site.open_archive()) as archive,
        hold(site.central / "pushing.lock", "Another push is being prepared. Let it finish."),
    ):
        catalogue, plan = archive.catalogue, terms.plan
        boxes = [
            box
            for box in status.boxes(catalogue, utc_ms())
            if box.state not in ("revoked", "replaced") and box.name != LOCAL_BOX
        ]
        first = _key(boxes, plan.first) if plan.first else None
        only = sorted({_key(boxes, name) for name in plan.only})
        if first and only and first not in only:
            raise CamtrailError("The --first box must be one of those that --box names.")
        trial_s = terms.patience_s, terms.hold_s
        offer = rollouts.signed(catalogue, site.central, load, seed, trial_s)
        (folder := rollouts.files_folder(site.central)).mkdir(exist_ok=True)
        for path, file in files.items():
            with path.open("rb") as source, (folder / "partial").open("wb") as copy:
                shutil.copyfileobj(source, copy)
                copy.flush()
                os.fsync(copy.fileno())
            (folder / "partial").replace(folder / file.sha256)
        site.audit(
            "fleet.push",
            kind=load.kind,
            what=load.label,
            serial=offer.serial,
            signer=offer.signer.hex(),
            boxes=plan.only,
        )
        plan = replace(plan, first=first, only=only)
        number = rollouts.begin(catalogue, offer, plan, operator().who)
        rollouts.clear_files(catalogue, site.central)
    say(
        f"Rollout {number} takes the {load.kind} ({load.label}) to "
        f"{counted(len(only or boxes), 'box', 'boxes')}, while central runs.\n"
        f"Next: {site.command(f'fleet rollouts status {number}')}"
    )
    return number


def _key(boxes: list[status.Box], name: str) -> str:
    keys = [box.key for box in boxes if name in (box.name, box.key)]
    if len(keys) != 1:
        raise CamtrailError(f"No one box is named {name!r}. See `camtrail fleet list`.")
    return keys[0]
