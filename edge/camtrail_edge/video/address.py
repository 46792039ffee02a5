"""Where a live camera is, with its password kept out of sight."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote

from camtrail_wire.errors import CamtrailError

# The last @ ends the password, so that one holding @ # / or : can be typed as it is.
_URL = re.compile(r"(?P<scheme>\w+)://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?(?P<rest>[^@]+)")
_SCHEMES = ("rtsp", "rtsps")


def is_live(source: str) -> bool:
    return "://" in source or source.startswith(("/dev/video", "/dev/v4l/"))


@dataclass(frozen=True, slots=True)
class Address:
    shown: str
    """For messages and logs: no user, password or query."""
    secret: str = field(repr=False)
    is_device: bool

    @classmethod
    def parse(cls, source: str, password: str | None = None) -> Self:
        """`password` is taken exactly as given, while one in the URL may be percent-encoded."""
        if "://" not in source and is_live(source):
            return cls(source, source, True)
        url = _URL.fullmatch(source.strip())
        if not url or url["scheme"].lower() not in _SCHEMES:
            raise CamtrailError(
                "A camera is an rtsp:// or rtsps:// address, or a device such as /dev/video0."
            )
        scheme, rest = url["scheme"].lower(), url["rest"]
        if password is not None and url["user"] is None:
            raise CamtrailError("A camera with a password needs a user too: rtsp://USER@HOST/PATH.")
        login = ""
        if url["user"] is not None:
            password = unquote(url["password"] or "") if password is None else password
            login = f"{quote(unquote(url['user']), safe='')}:{quote(password, safe='')}@"
        # Some recorders take the password in the path or the query.
        shown = re.sub(r"(?i)(pass\w*|pwd)=.*", r"\1=...", rest.partition("?")[0])
        return cls(f"{scheme}://{shown}", f"{scheme}://{login}{rest}", False)
