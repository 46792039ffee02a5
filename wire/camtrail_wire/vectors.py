"""Embeddings and visual words as they travel: a byte for each value, and a 256-bit hash."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from camtrail_wire.records import HASH_BYTES, STRIPES, WORDS


def unit(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: NDArray[np.floating] = vectors / np.maximum(length, 1e-12)
    return scaled


def quantised(vectors: NDArray[np.floating]) -> NDArray[np.int8]:
    """Only the direction matters, so the largest value takes the whole range."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.rint(vectors * (127 / largest)), np.int8)


def pack_vector(vector: NDArray[np.floating]) -> bytes:
    return quantised(vector).tobytes()


def unpack_vector(packed: bytes) -> NDArray[np.floating]:
    vector = np.frombuffer(packed, np.int8).astype(np.float32)
    vector /= max(np.sqrt(vector @ vector), 1)
    return vector


def pack_words(shares: NDArray[np.floating]) -> bytes:
    """Square roots, so that the products of two stripes sum to their Bhattacharyya likeness."""
    return bytes(np.rint(255 * np.sqrt(np.clip(shares, 0, 1))).astype(np.uint8))


def unpack_words(packed: bytes) -> NDArray[np.floating]:
    return np.frombuffer(packed, np.uint8).reshape(STRIPES, WORDS) / np.float32(255)


def hash_vector(vector: NDArray[np.floating]) -> bytes:
    """The signs of 256 values, which the bundled embedder is trained to make telling.

    A vector of another size is first projected onto 256 fixed directions.
    """
    values = vector if len(vector) == 8 * HASH_BYTES else _planes(len(vector)) @ vector
    return np.packbits(values > 0).tobytes()


def unpack_hashes(packed: bytes) -> NDArray[np.uint64]:
    return np.frombuffer(packed, np.uint64).reshape(-1, HASH_BYTES // 8)


def hamming(hashes: NDArray[np.uint64], other: bytes) -> NDArray[np.uint16]:
    distances: NDArray[np.uint16] = np.bitwise_count(hashes ^ unpack_hashes(other)).sum(
        1, np.uint16
    )
    return distances


@cache
def _planes(size: int) -> NDArray[np.floating]:
    # Stored hashes depend on these numbers, and only RandomState's stream is frozen for good.
    signs = np.random.RandomState(size).randint(2, size=(8 * HASH_BYTES, size), dtype=np.int32)
    return (2 * signs - 1).astype(np.float32)
