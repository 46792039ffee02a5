import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "footage").is_dir():
        pytest.skip("needs the footage and peer models in ../shared")
    return folder


@pytest.fixture(scope="session")
def walkers(tmp_path_factory):
    """Generated footage of three people who each cross two cameras, with its ground truth."""
    from support.footage import two_cameras

    return two_cameras(tmp_path_factory.mktemp("walkers"))


@pytest.fixture(scope="session")
def indexed(walkers, tmp_path_factory):
    """A site that holds `walkers`. Tests that change it must take a copy."""
    from support.command import camtrail

    site = tmp_path_factory.mktemp("indexed") / "site"
    camtrail("index", *walkers, "--site", site, "--start", "2026-03-01T09:00:00Z")
    return site


def pytest_sessionfinish(session):
    """CI installs everything, so there a skip means that something went untested."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CAMTRAIL_NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nA test was skipped, and CAMTRAIL_NO_SKIPS is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
