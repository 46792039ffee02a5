"""What the product can tell apart."""

from typing import Literal, get_args

Kind = Literal["person", "bag", "bike", "vehicle"]
KINDS: tuple[Kind, ...] = get_args(Kind)
