"""The site's settings.toml. Every setting has a default, and the file need not exist."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr

from camtrail_edge.settings import AnalysisSettings
from camtrail_wire.toml_files import Table

Address = Annotated[str, Field(pattern=r"^tcp://\S+:\d{1,5}$")]


class ModelSettings(Table):
    detector: Path | None = None
    """The manifest of your own detector, relative to the site."""
    embedder: Path | None = None
    """The manifest of your own embedder. Central and every box need the same one."""


class CentralSettings(Table):
    link: Address | None = None
    """Where central listens for boxes, such as "tcp://0.0.0.0:8471". Unset, none can connect."""


class EdgeSettings(Table):
    central: Address | None = None
    """Central's `link`, as this box reaches it."""
    central_key: str | None = None
    """Central's public key, which `camtrail central enrol` prints."""
    keep_days: float = Field(default=7, ge=0)
    """How long delivered records stay on the box, to refill a central restored from a backup."""


class CameraSettings(Table):
    source: SecretStr
    """An RTSP address, or a device such as "/dev/video0"."""
    password: SecretStr | None = None
    """The password of the user in `source`, exactly as it is typed."""


class Settings(Table):
    models: ModelSettings = ModelSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    central: CentralSettings = CentralSettings()
    edge: EdgeSettings = EdgeSettings()
    cameras: dict[str, CameraSettings] = Field(default_factory=dict)
