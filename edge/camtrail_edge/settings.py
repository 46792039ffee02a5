"""What an installer can change about the analysis of a camera."""

from pydantic import Field

from camtrail_wire.toml_files import Table


class AnalysisSettings(Table):
    rate_hz: float = Field(default=5, ge=1, le=30)
    """Frames analysed each second. More follows fast movers better; CPU grows in step."""
    detector_side: int = Field(default=512, ge=128, le=1920)
    """The frame's long side for the detector. More finds smaller people, at more CPU."""
