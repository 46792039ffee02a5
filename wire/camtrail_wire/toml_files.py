"""TOML files that people write, checked against a model."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from camtrail_wire.errors import CamtrailError


class Table(BaseModel):
    """A misspelt key is an error: ignoring it would leave a setting silently unapplied."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


T = TypeVar("T", bound=Table)


def read_toml(path: Path, table: type[T]) -> T:
    """Messages name the key and never repeat its value, which may be a password."""
    try:
        return table.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise CamtrailError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CamtrailError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise CamtrailError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'the file'}: "
            + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        ]
        raise CamtrailError(f"In {path}, {'; '.join(faults)}.") from None
