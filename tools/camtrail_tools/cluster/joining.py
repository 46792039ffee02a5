"""The way in. Dask is loaded only from here, and only when a scheduler is named."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError

if TYPE_CHECKING:
    from camtrail_tools.cluster.connection import Cluster
    from camtrail_tools.cluster.crew import Crew


@contextmanager
def crew_at(site: Site, scheduler: str) -> Iterator["Crew"]:
    with closing(_join(site, scheduler)) as cluster:
        from camtrail_tools.cluster.crew import Crew

        yield Crew(cluster, site)


@contextmanager
def search_executor(
    site: Site, scheduler: str | None, *, lasting: bool = False
) -> Iterator[Executor]:
    """Threads, or a scheduler's workers. If `lasting`, it does the work of a cluster that fails."""
    if scheduler is None:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            yield threads
        return
    with closing(_join(site, scheduler)) as cluster:
        from camtrail_tools.cluster.searches import SearchExecutor

        with SearchExecutor(cluster, site.central, lasting=lasting) as executor:
            yield executor


def _join(site: Site, scheduler: str) -> "Cluster":
    if find_spec("distributed") is None:
        raise CamtrailError("--scheduler needs Dask: pip install 'camtrail[cluster]'")
    from camtrail_tools.cluster.address import Address
    from camtrail_tools.cluster.connection import Cluster, security

    address = Address.parse(scheduler)
    address.require_safe("The scheduler")
    return Cluster(address, security(site, address))
