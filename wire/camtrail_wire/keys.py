"""CURVE keys. People see them as hexadecimal, which needs no quoting anywhere."""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path

import zmq
from zmq.utils import z85

from camtrail_wire.durable import write_whole
from camtrail_wire.errors import CamtrailError

KEY_BYTES = 32


@dataclass(frozen=True, slots=True, repr=False)
class KeyPair:
    public: bytes
    secret: bytes


def parse_key(text: str, what: str) -> bytes:
    try:
        key = bytes.fromhex(text)
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise CamtrailError(f"{what} is not a key: a key is {2 * KEY_BYTES} hexadecimal digits.")
    return key


def own_keys(path: Path) -> KeyPair:
    """The pair of the seed in `path`.

    It is derived as Ed25519 derives its own, so whoever knows the public key can also check what
    that seed has signed.
    """
    return pair_of(hashlib.sha512(own_seed(path)).digest()[:KEY_BYTES])


def own_seed(path: Path) -> bytes:
    """It is made on first use, for its owner's eyes only."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, f"{secrets.token_hex(KEY_BYTES)}\n".encode())
    return parse_key(path.read_text("utf-8-sig", "replace"), f"The text in {path}")


def pair_of(secret: bytes) -> KeyPair:
    return KeyPair(z85.decode(zmq.curve_public(z85.encode(secret))), secret)
