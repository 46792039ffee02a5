"""A real `camtrail central run` on a site, signed in to, under the usual limit of open files."""

import resource
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from camtrail_tools.bench.bench import CAMTRAIL
from camtrail_wire.errors import CamtrailError

MOST_OPEN_FILES = 1024


@dataclass(frozen=True)
class Central:
    pid: int
    address: str
    browser: urllib.request.OpenerDirector

    def call(self, method: str, path: str, body: bytes | None = None) -> bytes:
        kind = "application/json" if (body or b"{")[:1] == b"{" else "image/jpeg"
        request = urllib.request.Request(
            self.address + path, body, {"Content-Type": kind}, method=method
        )
        try:
            with self.browser.open(request) as answer:
                return bytes(answer.read())
        except urllib.error.HTTPError as error:
            raise CamtrailError(f"{method} {path} gave {error.code}: {error.read()!r}") from error

    @property
    def anonymous_mb(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text().split()
        return int(status[status.index("RssAnon:") + 1]) // 1024

    @property
    def open_files(self) -> int:
        return sum(1 for _ in Path(f"/proc/{self.pid}/fd").iterdir())


@contextmanager
def running_central(site: Path) -> Iterator[Central]:
    """No account of the site may have a password, or central prints no link."""
    command = [*CAMTRAIL, "central", "run", "--port", "0", "--site", str(site)]
    with Popen(command, stdout=PIPE, stderr=DEVNULL, text=True) as process:
        try:
            resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (MOST_OPEN_FILES,) * 2)
            link = next((line.strip() for line in process.stdout or () if "/login" in line), None)
            if link is None:
                raise CamtrailError(f"`{' '.join(command)}` ended without a link to sign in by.")
            browser = urllib.request.build_opener(
                urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({})
            )
            browser.open(link).close()
            yield Central(process.pid, link.split("/api/")[0], browser)
        finally:
            process.terminate()
