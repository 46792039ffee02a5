"""Which schedulers may be trusted. Dask's peers send each other pickles, which are code."""

from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

from camtrail_wire.errors import CamtrailError

DEFAULT_PORT = 8786
NEEDS_TLS = (
    "Beyond loopback a cluster needs TLS: a tls:// address, with `authority`, `certificate` and "
    "`certificate_key` under [cluster] in settings.toml."
)


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            parts = urlsplit(text.strip() if "://" in text else f"tcp://{text.strip()}")
            extra = parts.path.strip("/") or parts.query or "@" in parts.netloc
            if parts.scheme in ("tcp", "tls") and parts.hostname and not extra:
                return cls(parts.scheme, parts.hostname, parts.port or DEFAULT_PORT)
        except ValueError:
            pass
        raise CamtrailError("A scheduler's address is tls://HOST:PORT, or tcp://127.0.0.1:PORT.")

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        """No name is looked up, since its answer could change before the connection is made."""
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def require_safe(self, whose: str) -> None:
        if self.scheme != "tls" and not self.is_loopback:
            raise CamtrailError(f"{whose} is open to other machines, at {self}. {NEEDS_TLS}")
