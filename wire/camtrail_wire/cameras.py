"""The rule for camera names, which also name exported files."""

import unicodedata

from camtrail_wire.errors import CamtrailError

MAX_NAME_BYTES = 200


def camera_name(text: str) -> str:
    """`text` in composed form, so that an accent is the same letter on every system."""
    name = unicodedata.normalize("NFC", text.strip())
    if not name.isprintable() or not name.strip(".") or set(name) & set("/\\"):
        raise CamtrailError(
            f"{text!r} cannot name a camera: use printable characters other than / and \\."
        )
    if len(name.encode()) > MAX_NAME_BYTES:
        raise CamtrailError(f"A camera's name may have at most {MAX_NAME_BYTES} bytes.")
    return name
