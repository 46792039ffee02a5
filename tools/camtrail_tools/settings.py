"""The site's settings.toml. Every setting has a default, and the file need not exist."""

from pathlib import Path

from pydantic import Field, SecretStr

from camtrail_central.notices.settings import NoticeSettings
from camtrail_central.settings import CentralSettings
from camtrail_edge.settings import AnalysisSettings, EdgeSettings, VideoSettings
from camtrail_models.manifest import Device
from camtrail_wire.toml_files import Table


class ModelSettings(Table):
    detector: Path | None = None
    """The manifest of your own detector, relative to the site."""
    embedder: Path | None = None
    """The manifest of your own embedder. Central needs a copy of each that a box runs."""


class HardwareSettings(Table):
    inference: Device = "cpu"
    """What runs the detector."""
    decoder: str | None = None
    """FFmpeg's name for a device that decodes video, such as "cuda"."""


class CameraSettings(Table):
    source: SecretStr
    """An RTSP address, or a device such as "/dev/video0"."""
    password: SecretStr | None = None
    """The password of the user in `source`, exactly as it is typed."""


class ClusterSettings(Table):
    """PEM files, relative to the site, for a scheduler at a tls:// address."""

    authority: Path | None = None
    """The certificate that has signed those of the scheduler and the workers, and no stranger's."""
    certificate: Path | None = None
    certificate_key: Path | None = None


class Settings(Table):
    models: ModelSettings = ModelSettings()
    hardware: HardwareSettings = HardwareSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    central: CentralSettings = CentralSettings()
    notices: NoticeSettings = NoticeSettings()
    edge: EdgeSettings = EdgeSettings()
    video: VideoSettings = VideoSettings()
    cluster: ClusterSettings = ClusterSettings()
    cameras: dict[str, CameraSettings] = Field(default_factory=dict)
