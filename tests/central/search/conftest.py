import pytest

from support.stage import Stage


@pytest.fixture
def stage(tmp_path):
    with Stage(tmp_path) as opened:
        yield opened
