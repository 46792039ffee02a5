import socket
import subprocess
import sys

import numpy as np
import pytest

from camtrail_tools.bench.workers import Workers
from camtrail_tools.cluster import joining
from camtrail_tools.cluster.address import Address
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError
from support.command import camtrail, exported, refusal

pytest.importorskip("distributed")

from camtrail_tools.cluster import calls
from camtrail_tools.cluster.connection import Cluster, security


def signed(folder, name, authority=None):
    files = folder / f"{name}.pem", folder / f"{name}.key"
    by = ("-CA", authority[0], "-CAkey", authority[1]) if authority else ()
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2"
    subprocess.run(
        [*words.split(), "-subj", f"/CN={name}", "-out", files[0], "-keyout", files[1], *by],
        check=True,
        capture_output=True,
    )
    return files


def site_with(folder, authority, own):
    folder.mkdir()
    (folder / "settings.toml").write_text(
        f'[cluster]\nauthority = "{authority}"\n'
        f'certificate = "{own[0]}"\ncertificate_key = "{own[1]}"'
    )
    return folder


def join(address, folder):
    return Cluster(Address.parse(address), security(Site(folder), Address.parse(address)))


@pytest.mark.parametrize(
    "text", ["cluster.example:8786", "tcp://0.0.0.0:1", "tcp://[::]:1", "tcp://127.0.0.1.example"]
)
def test_address_beyond_loopback_is_safe_only_with_tls(text):
    with pytest.raises(CamtrailError, match="needs TLS"):
        Address.parse(text).require_safe("It")
    Address.parse(f"tls://{text.removeprefix('tcp://')}").require_safe("It")


def test_addresses_are_read_as_people_write_them():
    for text in ("localhost", " TCP://127.0.0.1:8786/ ", "[::1]:8786"):
        assert (Address.parse(text).is_loopback, Address.parse(text).port) == (True, 8786)
    for text in ("", "ws://localhost:1", "tcp://localhost:x", "tls://a@localhost", "tcp://[", ":1"):
        with pytest.raises(CamtrailError, match="address is tls://HOST:PORT"):
            Address.parse(text)


def test_scheduler_that_is_not_there_leaves_no_site(walkers, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        words = "index", walkers[0], "--site", tmp_path / "site", "--scheduler"
        assert "Cannot reach" in refusal(*words, f"127.0.0.1:{deaf.getsockname()[1]}")
        assert "set `authority`" in refusal(*words, f"tls://127.0.0.1:{deaf.getsockname()[1]}")
    assert not (tmp_path / "site").exists()


def test_scheduler_that_is_bound_beyond_loopback_is_refused_on_loopback_too(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr(calls, "scheduler_addresses", lambda: ["tls://[::]:1", "tcp://0.0.0.0:2"])
    with pytest.raises(CamtrailError, match="The scheduler is open to other machines"):
        join(cluster.address, tmp_path)


def test_another_release_is_refused_on_joining_and_by_each_worker(cluster, tmp_path, monkeypatch):
    joined = join(cluster.address, tmp_path)
    joined._release = "Camtrail 99"
    with pytest.raises(CamtrailError, match=r"The worker at \S+ runs Camtrail 0.*is Camtrail 99"):
        joined.run(b"", bool)
    joined.close()
    monkeypatch.setattr(calls, "version", lambda _: "99")
    with pytest.raises(CamtrailError, match=r"The scheduler has Camtrail 0.*Install Camtrail 99"):
        join(cluster.address, tmp_path)


def test_tls_admits_only_those_whom_the_authority_has_signed(walkers, indexed, tmp_path):
    authority, stranger = signed(tmp_path, "authority"), signed(tmp_path, "stranger")
    own, theirs = (signed(tmp_path, name, authority) for name in ("central", "dask"))
    site = site_with(tmp_path / "site", authority[0], own)
    options = "--tls-ca-file", authority[0], "--tls-cert", theirs[0], "--tls-key", theirs[1]
    with Workers(tmp_path / "dask", options) as cluster:
        assert cluster.address.startswith("tls://")
        with pytest.raises(CamtrailError, match="has no workers"):
            join(cluster.address, site)
        cluster.fill(1)
        camtrail("index", walkers[0], "--site", site, "--scheduler", cluster.address)
        assert np.array_equal(*(exported(each)["generated-1"] for each in (site, indexed)))
        for other in (
            site_with(tmp_path / "unsigned", authority[0], stranger),
            site_with(tmp_path / "distrustful", stranger[0], own),
        ):
            with pytest.raises(CamtrailError, match="does not trust"):
                join(cluster.address, other)
        joined = join(cluster.address, site)
        cluster.scheduler.kill()
        with pytest.raises(CamtrailError, match="has stopped answering"):
            joined.run(b"", bool)
        joined.close()


def test_dask_is_not_loaded_without_a_scheduler_and_its_absence_is_explained(tmp_path, monkeypatch):
    modules = "indexing", "asking", "serving"
    program = "".join(f"import camtrail_tools.{name}; " for name in modules)
    program += "import sys; assert not {'dask', 'distributed'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program], check=True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(CamtrailError, match=r"pip install 'camtrail\[cluster\]'"),
        joining.crew_at(Site(tmp_path), "localhost"),
    ):
        pass
