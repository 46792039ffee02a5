"""The folder that holds everything."""

import os
import pwd
import shlex
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from camtrail_central.access import audit
from camtrail_central.archive import indexer
from camtrail_central.archive.catalogue import REMATCH_TRACKS, catalogue_file, open_catalogue
from camtrail_central.archive.reader import Archive
from camtrail_central.index.keeper import Keeper
from camtrail_central.privacy import retention, standing
from camtrail_central.service import settle
from camtrail_central.views import use_zone
from camtrail_models.manifest import BUNDLED_DETECTOR
from camtrail_tools.commands.options import DEFAULT_SITE
from camtrail_tools.output import say, spinner
from camtrail_tools.settings import Settings
from camtrail_wire.errors import CamtrailError
from camtrail_wire.locks import BusyError
from camtrail_wire.toml_files import read_toml, set_value

if TYPE_CHECKING:
    from camtrail_central.search.by_example import Portrait
    from camtrail_models.arrays import Picture
    from camtrail_models.detector import Detector
    from camtrail_models.embedder import Embedder

READ_PATIENCE_S = 10.0


def operator() -> audit.Actor:
    """The system user. No account's name has a colon, so none can pass for them."""
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # as in a container
        user = str(os.getuid())
    via = f"sudo by {by}" if (by := os.environ.get("SUDO_USER")) else "command line"
    stated = (os.environ.get(f"CAMTRAIL_{name}", "").strip() for name in ("CASE", "REASON"))
    return audit.Actor(f"system:{user}", via, *(text or None for text in stated))


def _is_grown_and_matched(archive: Archive) -> bool:
    """A young site's people change with its layout, since all its tracks are matched again."""
    query = "SELECT 1 FROM layout WHERE learned_from > ? AND NOT EXISTS (SELECT 1 FROM unmatched)"
    behind = indexer.is_behind(archive, indexer.latest_revision(archive))
    return not behind and bool(archive.catalogue.execute(query, (REMATCH_TRACKS,)).fetchone())


@dataclass(frozen=True)
class Site:
    """Naming a site creates nothing, so a command that fails its checks leaves no trace."""

    folder: Path

    def __post_init__(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise CamtrailError(f"{self.folder} is a file, and a site is a folder.")
        if zone := self.settings.central.time_zone:
            use_zone(zone)

    @property
    def central(self) -> Path:
        return self.folder / "central"

    @property
    def box(self) -> Path:
        return self.folder / "box"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def settings_file(self) -> Path:
        return self.folder / "settings.toml"

    @property
    def has_archive(self) -> bool:
        return catalogue_file(self.central).exists()

    @cached_property
    def settings(self) -> Settings:
        return (
            read_toml(self.settings_file, Settings) if self.settings_file.exists() else Settings()
        )

    @cached_property
    def detector(self) -> "Detector":
        from camtrail_models.detector import Detector

        own = self.settings.models.detector
        manifest = self.folder / own.expanduser() if own else BUNDLED_DETECTOR
        return Detector(manifest, self.settings.hardware.inference)

    @cached_property
    def embedder(self) -> "Embedder":
        from camtrail_models.embedder import Embedder

        own = self.settings.models.embedder
        return Embedder(self.folder / own.expanduser()) if own else Embedder()

    @cached_property
    def _embedder_named(self) -> Callable[[str], "Embedder | None"]:
        from camtrail_models.library import earlier_embedder

        return cache(
            lambda name: (
                self.embedder if name == self.embedder.name else earlier_embedder(name, self.models)
            )
        )

    def portrait(self, picture: "Picture") -> "Portrait":
        """The person in `picture`, as each embedder that the site has run would describe them."""
        from camtrail_central.search.subject import portrait, subject

        return portrait(subject(picture, lambda: self.detector), self._embedder_named)

    def adopt(self, model: "Detector | Embedder") -> Path:
        """Use `model` from now on. Returns the manifest of the site's copy."""
        from camtrail_models.library import keep

        kept = keep(model, self.models)
        set_value(self.settings_file, "models", kept.stem, kept.relative_to(self.folder).as_posix())
        return kept

    def keep_embedder(self) -> None:
        """So that its vectors can still be searched when another has taken its place."""
        from camtrail_models.embedder import Embedder
        from camtrail_models.library import keep

        keep(self.embedder, self.models)
        if self.settings.models.embedder:  # boxes may still run the bundled one
            keep(Embedder(), self.models)

    def command(self, words: str) -> str:
        """`words` as a user would type them for this site."""
        usual = Path(os.environ.get("CAMTRAIL_SITE") or DEFAULT_SITE)
        site = "" if self.folder == usual else f" --site {shlex.quote(str(self.folder))}"
        return f"camtrail {words}{site}"

    def audit(self, action: str, /, **what: object) -> None:
        """Log what a command does, as `Caller.audit` does for a route."""
        with self._stating() as catalogue:
            audit.record(self.central, operator(), action, what)
            if action.startswith(("account.", "token.", "fleet.", "camera.")):
                standing.write(self.central, catalogue)  # there may be no central running to do so

    def require_reason(self) -> None:
        """For what is refused for want of a reason first, and logged once its input has passed."""
        with self._stating() as catalogue:
            audit.require_reason(catalogue, operator())

    @contextmanager
    def _stating(self) -> Iterator[sqlite3.Connection]:
        self._require_archive()
        try:
            with closing(open_catalogue(self.central)) as catalogue:
                yield catalogue
        except audit.NoReasonError as error:
            raise CamtrailError(f"{error} Set CAMTRAIL_CASE or CAMTRAIL_REASON.") from error

    def open_archive(self) -> Archive:
        """As it stands, without waiting for matching."""
        self._require_archive()
        return Archive(self.central)

    def _require_archive(self) -> None:
        if not self.has_archive:
            raise CamtrailError(
                f"There is no site in {self.folder}. Name one with --site, or make one with "
                f"`{self.command('index VIDEO')}`."
            )

    @contextmanager
    def archive(
        self, patience_s: float = READ_PATIENCE_S, *, learn: bool = False
    ) -> Iterator[Archive]:
        """The archive, with everything that it has received matched.

        A grown site's layout is slow to learn, so that waits for tracks to match, or for `learn`.
        """
        with closing(self.open_archive()) as archive:
            if is_due := retention.is_due(archive):
                from camtrail_central.privacy.upkeep import tend

                with spinner("Applying retention"), suppress(BusyError):
                    tend(archive, Keeper(self.central), READ_PATIENCE_S)
            if learn or is_due or not _is_grown_and_matched(archive):
                with spinner("Matching people"):
                    settled = settle(archive, patience_s)
                if not settled:
                    say("Central is still matching, so the latest tracks may be missing here.")
            yield archive
