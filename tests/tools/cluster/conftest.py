import pytest


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    pytest.importorskip("distributed")
    from camtrail_tools.bench.workers import Workers

    with Workers(tmp_path_factory.mktemp("dask")) as workers:
        yield workers


@pytest.fixture
def cluster(started):
    """A scheduler and two workers, whatever the last test has killed."""
    started.fill(2)
    return started
