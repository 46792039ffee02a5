"""What an installer can change on a box."""

from pathlib import Path

from pydantic import Field

from camtrail_wire.toml_files import Address, Table


class AnalysisSettings(Table):
    rate_hz: float = Field(default=3.5, ge=1, le=30)
    """The usual frames analysed each second. More follows fast movers better, at more CPU."""
    detector_side: int = Field(default=512, ge=128, le=1920)
    """The frame's long side for the detector. More finds smaller people, at more CPU."""
    doze: bool = True
    """Decode only key frames while nothing moves. It may miss what comes and goes between two."""


class VideoSettings(Table):
    minutes: float = Field(default=5, ge=0)
    """How much of each camera's video stays in memory, for playback. 0 keeps none."""
    memory_mb: float = Field(default=32, ge=1)
    """The most memory that this takes for each camera. 32 holds four minutes at 1 Mbit/s."""
    folder: Path | None = None
    """Keep video here instead, relative to the site. Give it a disk, not an SD card."""
    days: float = Field(default=7, gt=0)
    """How long video stays in `folder`, unless the site's retention is shorter."""
    free_gb: float = Field(default=2, ge=0)
    """The oldest video is deleted sooner, to leave this much of that disk free."""


class EdgeSettings(Table):
    central: Address | None = None
    """Central's `link`, as this box reaches it."""
    central_key: str | None = None
    """Central's public key, which `camtrail central enrol` prints."""
    keep_days: float = Field(default=7, ge=0)
    """How long delivered records stay on the box, to refill a central restored from a backup."""
