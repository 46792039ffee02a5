"""A box's record of what it has been pushed, what it runs, and what it could go back to.

The release that is rolled back to reads what a later one wrote, so fields are only ever added.
"""

import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from camtrail_tools.appliance import releases
from camtrail_tools.settings import Settings
from camtrail_tools.site import Site
from camtrail_wire.durable import write_whole
from camtrail_wire.errors import CamtrailError
from camtrail_wire.pushes import MAX_OUTCOMES, MAX_WHY, Outcome, Values


class Choice(Struct, frozen=True):
    """With no serial, it is what the box came with."""

    serial: int = 0
    settings: Values = {}
    release: str = ""


class Trial(Struct):
    kind: str
    serial: int
    """Of the push that is tried, or that is recalled in favour of `choice`."""
    choice: Choice
    cameras: list[str]
    """Those that must be watched again."""
    patience_s: float
    hold_s: float
    starts: int = 0


class Journal(Struct):
    running: dict[str, Choice] = {}
    before: dict[str, Choice] = {}
    newest: dict[str, int] = {}
    """These three are by kind."""
    outcomes: dict[int, Outcome] = {}
    trial: Trial | None = None
    signer: bytes | None = None
    trial_s: tuple[float, float] = (600, 120)
    """The last push's patience and hold, which a recall goes by."""

    @property
    def choices(self) -> list[Choice]:
        return [*self.running.values(), *self.before.values()]

    def note(self, serial: int, outcome: Outcome) -> None:
        every = self.outcomes | {serial: outcome}
        self.outcomes = dict(sorted(every.items())[-MAX_OUTCOMES:])

    def conclude(self, failure: str | None) -> None:
        trial, self.trial = self.trial, None
        assert trial
        recalled = trial.serial != trial.choice.serial
        if failure:
            self.note(
                trial.serial, Outcome("stuck" if recalled else "rolled back", failure[:MAX_WHY])
            )
            return
        self.note(trial.serial, Outcome("recalled" if recalled else "healthy"))
        if recalled:
            del self.before[trial.kind]
        else:
            self.before[trial.kind] = self.running.get(trial.kind, Choice())
        self.running[trial.kind] = trial.choice


def updates_folder(site: Site) -> Path:
    return site.box / "updates"


def read_journal(site: Site) -> Journal:
    file = updates_folder(site) / "journal.json"
    try:
        return msgspec.json.decode(file.read_bytes(), type=Journal) if file.exists() else Journal()
    except (OSError, ValueError) as error:
        raise CamtrailError(f"{file} cannot be read: {error}.") from error


def write_journal(site: Site, journal: Journal) -> None:
    """A power cut leaves either this or the one before."""
    (folder := updates_folder(site)).mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(folder / "journal.json", msgspec.json.encode(journal))


def own_release() -> Path | None:
    """The numbered release that this process runs from, if it is an appliance's."""
    release = Path(sys.prefix).resolve()
    installed = release.name.isdecimal() and (release / releases.MANIFEST).exists()
    return release if installed and os.access(release.parent, os.W_OK) else None


def tidy(site: Site, journal: Journal) -> None:
    """Delete the files and releases that are neither in use, nor one step back."""
    folder = updates_folder(site)
    kept = {"files", *(str(choice.serial) for choice in journal.choices)}
    for each in folder.glob("*"):
        if each.is_dir() and each.name not in kept:
            shutil.rmtree(each, ignore_errors=True)
    for file in folder.glob("files/*"):
        with suppress(OSError):
            if file.stat().st_nlink == 1:  # a push's own folder links to those that it has
                file.unlink()
    tidy_releases(journal)


def tidy_releases(journal: Journal) -> None:
    if own := own_release():
        used = {own.name, (own.parent / releases.CURRENT).resolve().name}
        used |= {choice.release for choice in journal.choices}
        for each in releases.numbered(own.parent):
            if each.name not in used:
                shutil.rmtree(each, ignore_errors=True)


@dataclass(frozen=True)
class PushedSite(Site):
    """What was pushed lies over settings.toml, which is never written."""

    choices: dict[str, Choice]

    @cached_property
    def settings(self) -> Settings:
        own = Site(self.folder)
        pushed: dict[str, dict[str, object]] = {"models": {}}
        for kind, choice in self.choices.items():
            pushed |= {table: dict(values) for table, values in choice.settings.items() if values}
            if kind in ("detector", "embedder") and choice.serial:
                manifest = updates_folder(own) / str(choice.serial) / f"{kind}.toml"
                pushed["models"][kind] = manifest.absolute()
        tables = {name: getattr(own.settings, name) for name in pushed}
        return own.settings.model_copy(
            update={
                name: table.model_validate(table.model_dump() | pushed[name])
                for name, table in tables.items()
            }
        )
