"""What a box and central say to each other. docs/architecture.md tells the conversation."""

import hashlib
import math
from typing import Annotated

from msgspec import Meta, Raw, Struct, msgpack

from camtrail_wire.health import MAX_CAMERAS, Health, Text
from camtrail_wire.keys import KEY_BYTES
from camtrail_wire.pushes import Offer, Recall, Sha256
from camtrail_wire.records import TRACKS_PER_EPOCH, Count, Name, Piece, Record, Time, TrackNumber
from camtrail_wire.setups import Setup

PROTOCOL = 1
MAX_MESSAGE_BYTES = 8 * 2**20
MAX_BATCH_RECORDS = 1000
MAX_HELLO_EPOCHS = 10_000
MAX_TOMBSTONES = 1000
CHUNK_BYTES = 2**16
PART_BYTES = 2**17
PARTS_AHEAD = 16
"""How many parts of an answer may be sent that central's reader has not taken."""

Records = Annotated[list[Raw], Meta(max_length=MAX_BATCH_RECORDS)]


class Epoch(Struct, array_like=True, frozen=True):
    """One camera, during one run of its agent."""

    camera: Name
    id: Name


class Tombstone(Struct, array_like=True, frozen=True):
    """A track that has been erased."""

    camera: Name
    epoch: Name
    track: TrackNumber


Tombstones = Annotated[list[Tombstone], Meta(max_length=MAX_TOMBSTONES)]


class Hello(Struct, array_like=True, frozen=True, tag="hello"):
    """Asks where central stands. It opens each connection that delivers, and is repeated."""

    protocol: int
    epochs: Annotated[list[Epoch], Meta(max_length=MAX_HELLO_EPOCHS)] = []
    setups: Annotated[dict[Name, Name], Meta(max_length=10 * MAX_CAMERAS)] = {}
    """The `digest` of the setup that the box has for each camera."""
    erased: Tombstones = []
    """What the box has overwritten, and has not told this run of central."""
    health: Health | None = None


class Ping(Struct, array_like=True, frozen=True, tag="ping"):
    """Asks for central's time."""

    listening: bool = False
    """This is the connection on which the box hears what central says unasked."""


class Batch(Struct, array_like=True, frozen=True, tag="batch"):
    """Committed records, numbered upward from `first`."""

    epoch: Epoch
    first: Count
    oldest: Count
    """The box no longer has the records before this one, so central should not wait for them."""
    clock_offset_ms: Time
    """Added to a record's time, this gives UTC."""
    records: Records


class Live(Struct, array_like=True, frozen=True, tag="live"):
    """The tracks that are not yet committed. It replaces the last one, and may be lost."""

    epoch: Epoch
    clock_offset_ms: Time
    records: Records


class Part(Struct, array_like=True, frozen=True, tag="part"):
    """The next bytes of the answer to an `Ask`."""

    ask: Name
    data: Annotated[bytes, Meta(max_length=PART_BYTES)]


class End(Struct, array_like=True, frozen=True, tag="end"):
    """The answer to an `Ask` is whole, or else the box says why it goes no further."""

    ask: Name
    refusal: Text | None = None


class Join(Struct, array_like=True, frozen=True, tag="join"):
    """Sent under an invitation's key, which can say nothing else: enrol this one in its place."""

    key: Annotated[bytes, Meta(min_length=KEY_BYTES, max_length=KEY_BYTES)]


class Fetch(Struct, array_like=True, frozen=True, tag="fetch"):
    """Asks for the next bytes of a file that has been pushed."""

    sha256: Sha256
    at: Count


class Chunk(Struct, array_like=True, frozen=True, tag="chunk"):
    """The answer to `Fetch`. It is empty where central has no more of that file."""

    data: Annotated[bytes, Meta(max_length=CHUNK_BYTES)]


class Standing(Struct, array_like=True, frozen=True, tag="standing"):
    """The answer to `Hello`."""

    run: Name
    """It changes when central starts, perhaps from a backup."""
    cursors: dict[str, Count]
    """The last record that central has of each epoch."""
    setups: dict[Name, Setup | None]
    """For each of the box's cameras. None where the box has it already."""
    erase: Tombstones
    keep_s: float
    """The longest that the box may keep a delivered record."""
    order: Offer | Recall | None = None
    video_s: float = math.inf
    """The longest that it may keep video."""


class Pong(Struct, array_like=True, frozen=True, tag="pong"):
    utc_ms: Time


class Ack(Struct, array_like=True, frozen=True, tag="ack"):
    """The answer to `Batch`: everything up to `cursor` is on central's disk."""

    epoch: Name
    cursor: Count


class Refusal(Struct, array_like=True, frozen=True, tag="refusal"):
    epoch: Name | None
    reason: str


class LookHarder(Struct, array_like=True, frozen=True, tag="look_harder"):
    """Somebody who is being followed may come by. It is sent unasked, and may be lost."""

    camera: Name
    for_ms: Annotated[int, Meta(ge=0, le=60_000)]


class Nudge(Struct, array_like=True, frozen=True, tag="nudge"):
    """Say `Hello` now. It is sent unasked, or in answer to a `Batch` that must wait for that."""


class Ask(Struct, array_like=True, frozen=True, tag="ask"):
    id: Name
    camera: Name
    request: Raw
    """A `Request`. It is decoded apart, so that a box can say that it does not know the kind."""


class More(Struct, array_like=True, frozen=True, tag="more"):
    """A `Part` has been taken, which makes room for another."""


class Done(Struct, array_like=True, frozen=True, tag="done"):
    """Central needs no more on this connection: an answer is over, or a `Join` has been granted."""


FromBox = Hello | Ping | Batch | Live | Part | End | Join | Fetch
FromCentral = Standing | Pong | Ack | Refusal | LookHarder | Nudge | Ask | More | Done | Chunk

encode = msgpack.encode
decode_from_box = msgpack.Decoder[FromBox](FromBox).decode
decode_from_central = msgpack.Decoder[FromCentral](FromCentral).decode
decode_record = msgpack.Decoder[Record](Record).decode

BLANK = encode(Piece(TRACKS_PER_EPOCH - 1, "person", "-", 1, 1, encode([]), False))
"""A record that says nothing. It keeps the sequence number of one that is erased or unreadable."""


def digest(setup: Setup) -> str:
    # Through the wire and back, as a box has it: there, a whole number has become a float.
    received = msgpack.decode(encode(setup), type=Setup)
    return hashlib.sha256(encode(received, order="deterministic")).hexdigest()[:16]
