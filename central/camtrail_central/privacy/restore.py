"""Making a site from a backup, without what has been erased or revoked since."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

import msgspec

from camtrail_central.access import audit
from camtrail_central.archive.catalogue import catalogue_file, open_catalogue
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import open_shard, shard_files
from camtrail_central.cases.bundle import sha256
from camtrail_central.fleet.erasures import TrackName
from camtrail_central.index.keeper import Keeper
from camtrail_central.privacy import erasure, ledger, standing
from camtrail_central.privacy.backup import FORMAT, MANIFEST, Manifest, seal, staging
from camtrail_central.privacy.upkeep import finish_erasures
from camtrail_wire.database import transaction
from camtrail_wire.durable import sync
from camtrail_wire.errors import CamtrailError
from camtrail_wire.locks import hold

SKIPPED_EPOCHS = 20_000
"""More than a site begins between backups, so no track gets an id that another has had."""


@dataclass(frozen=True, slots=True)
class Restored:
    backup: Path
    made_ms: int
    erased_since: int
    """How many tracks."""
    set_aside: Path | None
    standing_ms: int | None
    """As of when accounts, tokens, boxes' keys and masks are, or None for as of the backup."""


def restore(
    source: Path, folder: Path, actor: audit.Actor, ledgers: Sequence[Path] = (), *, replace: bool
) -> Restored:
    """`source` is a backup, or a folder of them. Nothing is changed until all of it has passed."""
    backup, site = _chosen(source.resolve()), folder.parent
    manifest = _manifest(backup)
    tops = sorted({PurePosixPath(name).parts[0] for name in manifest.files})
    # The site's own box goes too, or it would take the recordings that are lost for indexed.
    present = [site / name for name in sorted({*tops, "box"}) if (site / name).exists()]
    if present and not replace:
        raise CamtrailError(
            f"There is a site in {site}. Name another --site, or set it aside with --replace."
        )
    for file in (file for file in ledgers if not file.is_file()):
        raise CamtrailError(f"There is no list of erasures at {file}.")
    site.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.enter_context(hold(site / "restore.lock", f"{site} is being restored already."))
        for lock in ("ingest.lock", "matching.lock", "privacy.lock") if folder.exists() else ():
            stack.enter_context(
                hold(folder / lock, f"Stop the camtrail that is running on {site}.")
            )
        partial = stack.enter_context(staging(site / ".restoring"))
        _copy_checked(backup, manifest, partial)
        central = partial / folder.name
        files = ledger.own_ledger(folder), ledger.ledger_beside(backup, central), *ledgers
        names = _tombstones_in(folder).union(*map(ledger.read_ledger, files))
        with closing(open_catalogue(central)) as catalogue, transaction(catalogue):
            beside = standing.file_beside(backup, central)
            standing_ms = standing.carry_over(catalogue, beside, folder, manifest.made_ms)
        erased = _make_ready(central, names, backup, manifest.made_ms)
        audit.record(central, actor, "site.restore", {"backup": backup, "erased_since": erased})
        seal(partial)
        if aside := Path(mkdtemp(prefix="before-restore-", dir=site)) if present else None:
            for path in present:
                path.rename(aside / path.name)
        for name in sorted(tops, key=lambda name: name == folder.name):  # a site once it is whole
            (partial / name).rename(site / name)
    sync(site)
    return Restored(backup, manifest.made_ms, erased, aside, standing_ms)


def _chosen(source: Path) -> Path:
    if (source / MANIFEST).exists():
        return source
    if found := sorted(source.glob("backup-*Z")):
        return found[-1]
    raise CamtrailError(f"There is no backup in {source}.")


def _manifest(backup: Path) -> Manifest:
    try:
        fields = msgspec.json.decode((backup / MANIFEST).read_bytes(), type=dict[str, object])
        if (found := msgspec.convert(fields.get("format"), int)) > FORMAT:
            raise CamtrailError(
                f"{backup} has format {found}, from a newer Camtrail; this one reads up to "
                f"{FORMAT}. Upgrade Camtrail."
            )
        manifest = msgspec.convert(fields, Manifest)
    except (msgspec.MsgspecError, FileNotFoundError) as error:
        raise CamtrailError(f"{backup} is damaged: its {MANIFEST} cannot be read.") from error
    places = list(map(PurePosixPath, manifest.files))
    astray = any(place.is_absolute() or ".." in place.parts or not place.parts for place in places)
    if astray or "catalogue.sqlite" not in {place.name for place in places}:
        raise CamtrailError(f"{backup} is damaged: its {MANIFEST} does not list a site.")
    return manifest


def _copy_checked(backup: Path, manifest: Manifest, partial: Path) -> None:
    for name, digest in manifest.files.items():
        if not (backup / name).is_file():
            raise CamtrailError(f"{backup} is damaged: {name} is missing.")
        (partial / name).parent.mkdir(parents=True, exist_ok=True)
        if sha256(shutil.copyfile(backup / name, partial / name)) != digest:
            raise CamtrailError(f"{backup} is damaged: {name} is not as it was written.")


def _tombstones_in(folder: Path) -> set[TrackName]:
    """The old catalogue may know of one that its ledger does not, if it can still be read."""
    if (file := catalogue_file(folder)).exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as catalogue:
            return set(catalogue.execute("SELECT camera, epoch, number FROM tombstones"))
    return set()


def _make_ready(central: Path, erased: set[TrackName], backup: Path, made_ms: int) -> int:
    """Opening each store refuses a newer format. Returns how many erased tracks were news."""
    for file in (files := shard_files(central)):
        with closing(open_shard(file)) as shard:
            if file == files[-1]:
                shard.execute(
                    """INSERT INTO epochs
                    SELECT coalesce(max(number), 0) + ?, '', hex(randomblob(8)), 0 FROM epochs""",
                    (SKIPPED_EPOCHS,),
                )
    with closing(Archive(central)) as archive:
        with transaction(catalogue := archive.catalogue):
            ledger.note_backup(catalogue, backup, made_ms)  # it may have been moved
            number = erasure.bury(archive, erased, "system:restore")
        finish_erasures(archive, Keeper(central))
        query = "SELECT count(*) FROM tombstones WHERE erasure = ?"
        return int(catalogue.execute(query, (number,)).fetchone()[0])
