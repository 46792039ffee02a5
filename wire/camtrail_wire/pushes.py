"""What central pushes to boxes, and what they say of it. docs/updates.md tells the whole."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from camtrail_wire.records import Count, Name

MAX_PUSH_BYTES = 2**30
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_FILES = 300
MAX_OUTCOMES = 32
MAX_WHY = 500

PushKind = Literal["settings", "detector", "embedder", "software", "key"]
Sha256 = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
FileName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._+!-]{0,199}\Z")]
"""It cannot name a folder, so nothing can be put outside the one that is meant."""
Seconds = Annotated[float, Meta(ge=1, le=86_400)]
Values = dict[str, dict[str, float]]


class File(Struct, frozen=True):
    sha256: Sha256
    size: Count


class Load(Struct, frozen=True):
    """What is pushed."""

    kind: PushKind
    label: Name
    """For people: a version, a model's name, the settings in brief."""
    files: Annotated[dict[FileName, File], Meta(max_length=MAX_FILES)] = {}
    settings: Values = {}
    signer: bytes = b""
    """The Ed25519 key that is to sign from now on."""
    target: str = ""
    """The Python and the architecture that software is for."""
    unpacked_bytes: Count = 0


class Push(Struct, frozen=True):
    """What is signed."""

    serial: Annotated[int, Meta(ge=1, le=2**53)]
    """It grows from push to push, so that an old one cannot be played again."""
    central_key: bytes
    """One signing key may serve several sites, and a push is for one."""
    load: Load
    patience_s: Seconds = 600
    hold_s: Seconds = 120
    """A box keeps it if it becomes healthy within `patience_s`, and stays so for this long."""


class Offer(Struct, array_like=True, frozen=True, tag="offer"):
    serial: Count
    """Unsigned, and only a name to refuse it by."""
    push: Annotated[bytes, Meta(max_length=2**17)]
    signer: bytes
    signature: bytes


class Recall(Struct, array_like=True, frozen=True, tag="recall"):
    """Go back to what ran before this push. It brings nothing new, so it is not signed."""

    serial: Count


class Outcome(Struct, frozen=True):
    state: Literal["fetching", "trying", "healthy", "refused", "rolled back", "recalled", "stuck"]
    """`stuck` was recalled, and stays since the box did not come up healthy without it."""
    why: Annotated[str, Meta(max_length=MAX_WHY)] = ""


class Updates(Struct, frozen=True):
    """Kinds are plain names here, so that a central can hear a box that knows more of them."""

    run: Name
    """It changes whenever the box's software starts."""
    target: Annotated[str, Meta(max_length=200)] = ""
    """What software must be built for. Empty where the box cannot take any."""
    newest: Annotated[dict[Name, Count], Meta(max_length=20)] = {}
    """The serial of the last push of each kind that it has tried."""
    running: Annotated[dict[Name, Count], Meta(max_length=20)] = {}
    outcomes: Annotated[dict[Count, Outcome], Meta(max_length=2 * MAX_OUTCOMES)] = {}
    signer: Annotated[bytes, Meta(max_length=32)] = b""
    """The key that signing was handed over to. A central from an older backup would not know."""
