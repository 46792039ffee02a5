from contextlib import suppress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from camtrail_wire.messages import Batch, decode_from_box, decode_record, encode
from camtrail_wire.vectors import hash_vector, pack_vector, unit, unpack_vector
from support.records import appearance, batch, piece, vector

RECORDS = [piece(7, 1, 4), appearance(7, vector(1))]


def test_batch_arrives_as_it_was_sent():
    back = decode_from_box(encode(batch(RECORDS, first=12)))
    assert back.first == 12
    assert [decode_record(body) for body in back.records] == RECORDS


@given(st.integers(0, 10_000), st.binary(min_size=1, max_size=4))
def test_damaged_message_is_a_value_error_or_still_well_typed(at, noise):
    whole = encode(batch(RECORDS))
    at %= len(whole)
    with suppress(ValueError):
        message = decode_from_box(whole[:at] + noise + whole[at + len(noise) :])
        assert isinstance(message, Batch)
        assert all(decode_record(body).track >= 0 for body in message.records)


@given(st.integers(0, 2**32), st.floats(0, 3))
def test_hamming_distance_tracks_the_angle_and_bytes_keep_the_direction(seed, noise):
    a, other = unit(np.random.default_rng(seed).normal(size=(2, 256)))
    b = unit(a + noise * other)
    differing = np.unpackbits(
        np.frombuffer(hash_vector(a), "u1") ^ np.frombuffer(hash_vector(b), "u1")
    )
    assert abs(differing.mean() - np.arccos(min(a @ b, 1)) / np.pi) < 0.13
    assert unpack_vector(pack_vector(a)) @ a > 0.999


def test_hash_never_changes_because_stored_ones_must_stay_comparable():
    assert hash_vector(np.cos(np.arange(256.0))).hex()[:16] == "c71e38e3871c71e3"
    assert hash_vector(np.cos(np.arange(512.0))).hex()[:16] == "d42bf25b8b067354"
