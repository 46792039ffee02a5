"""Asking for hardware that is not there stops the command, before anything is stored."""

import pytest

from camtrail_tools.indexing import index
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('inference = "cuda"', "needs onnxruntime-gpu"),
        ('inference = "openvino"', "needs onnxruntime-openvino"),
        ('decoder = "videotoolbox"', "no such device"),
        ('decoder = "quick"', "no such device"),
    ],
)
def test_missing_hardware_is_named_and_the_video_is_not_blamed(setting, cause, walkers, tmp_path):
    (tmp_path / "settings.toml").write_text(f"[hardware]\n{setting}\n")
    with pytest.raises(CamtrailError, match=cause):
        index(Site(tmp_path), walkers[:1], None, None)
    assert not Site(tmp_path).has_archive
