"""What a box and central say to each other. docs/architecture.md tells the conversation."""

from typing import Annotated

from msgspec import Meta, Raw, Struct, msgpack

from camtrail_wire.records import Count, Name, Record, Time

PROTOCOL = 1
MAX_MESSAGE_BYTES = 8 * 2**20
MAX_BATCH_RECORDS = 1000
MAX_HELLO_EPOCHS = 10_000

Records = Annotated[list[Raw], Meta(max_length=MAX_BATCH_RECORDS)]


class Epoch(Struct, array_like=True, frozen=True):
    """One camera, during one run of its agent."""

    camera: Name
    id: Name


class Hello(Struct, array_like=True, frozen=True, tag="hello"):
    """Asks where central stands. It is repeated, and so measures the box's clock too."""

    protocol: int
    sent_ms: Time
    epochs: Annotated[list[Epoch], Meta(max_length=MAX_HELLO_EPOCHS)]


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


class Standing(Struct, array_like=True, frozen=True, tag="standing"):
    """The answer to `Hello`: the last record that central has of each epoch, and its time."""

    echo_ms: Time
    utc_ms: Time
    cursors: dict[str, Count]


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


FromBox = Hello | Batch | Live
FromCentral = Standing | Ack | Refusal | LookHarder

encode = msgpack.encode
decode_from_box = msgpack.Decoder[FromBox](FromBox).decode
decode_from_central = msgpack.Decoder[FromCentral](FromCentral).decode
decode_record = msgpack.Decoder[Record](Record).decode
