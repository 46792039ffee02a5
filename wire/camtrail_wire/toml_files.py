"""TOML and JSON files that people write, checked against a model."""

import ast
import inspect
import json
import re
import shutil
import tomllib
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from typing import Annotated, Any, TypeVar, cast

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationError,
    field_validator,
)
from pydantic_core import CoreSchema, ErrorDetails

from camtrail_wire.errors import CamtrailError


class Table(BaseModel):
    """A misspelt key is an error: ignoring it would leave a setting silently unapplied."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        """As `use_attribute_docstrings`, which would parse every model's source at each start.

        FastAPI does not call it for a query string, whose fields need a `description`.
        """
        schema = handler(core)
        fields = handler.resolve_ref_schema(schema)["properties"]
        for name, text in _docstrings(cls).items():
            if field := cls.model_fields.get(name):
                fields.get(field.alias or name, {}).setdefault("description", text)
        return schema

    @field_validator("hours", mode="before", check_fields=False)
    @classmethod
    def _hours_are_no_numbers(cls, hours: object) -> object:
        """Pydantic would take 18 for so many seconds past midnight."""
        if isinstance(hours, list) and any(isinstance(each, int | float) for each in hours):
            raise ValueError('write the hours as ["18:00", "07:00"]')
        return hours


@cache
def _docstrings(model: type[BaseModel]) -> dict[str, str]:
    """The text under each field, inherited ones too."""
    found: dict[str, str] = {}
    for own in reversed(model.__mro__[: model.__mro__.index(Table)]):
        written = cast(ast.ClassDef, ast.parse(dedent(inspect.getsource(own))).body[0])
        for pair in pairwise(written.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


_SLIPS = {
    r"[\u00a0\u2007\u202f\u200b]": "That line has an invisible character. Type its spaces again.",
    r"[\u2018\u2019\u201c-\u201e]": "That line has curly quotes. Use straight ones.",
    r"^\s*\[[^\"']*([^\x00-\x7f]|\w \w)": 'A name with spaces or accents needs quotes: [a."b c"].',
    r"=\s*\"[^\"]*\\": "Text with a backslash goes in 'single quotes'.",
    r"=\s*-?\d+,\d": "Write decimals with a point.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in small letters.",
    r"=\s*(?!true|false)([^\W\d]|/|\d+\.\d+\.)": "Text goes in quotes.",
}
"""What people get wrong in TOML, where the parser says only that it is wrong."""

T = TypeVar("T", bound=Table)
Address = Annotated[str, Field(pattern=r"^tcp://\S+:\d{1,5}$")]


def write_toml(path: Path, table: Table) -> None:
    import tomlkit  # slow to load, and seldom needed

    values = table.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    path.write_text(tomlkit.dumps(values), encoding="utf-8")


def set_value(path: Path, table: str, key: str, value: str) -> None:
    """Change one setting, and leave the rest of the file as it was typed."""
    import tomlkit

    path = path.resolve()
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    document.setdefault(table, {})[key] = value
    partial = path.with_suffix(".partial")
    partial.touch(0o600)  # it may hold passwords
    partial.write_bytes(tomlkit.dumps(document).encode())
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)


def read_toml(path: Path, table: type[T]) -> T:
    return _read(path, table, "TOML", _parse_toml)


def read_json(path: Path, table: type[T]) -> T:
    return _read(path, table, "JSON", lambda text: json.loads(text, object_pairs_hook=_once_each))


def _parse_toml(text: str) -> object:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1][:500]
        hints = [hint for slip, hint in _SLIPS.items() if re.search(slip, line)]
        raise ValueError(". ".join([str(error), *hints[:1]]).removesuffix(".")) from None


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f"the key {key!r} is given twice")
    return dict(pairs)


def _read(path: Path, table: type[T], language: str, parse: Callable[[str], object]) -> T:
    try:
        values = parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CamtrailError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CamtrailError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise CamtrailError(f"{path} is not valid {language}: {error}.") from error
    return checked(table, values, f"In {path}")


def checked(table: type[T], values: object, where: str) -> T:
    """Messages name the key and never repeat its value, which may be a password."""
    try:
        return table.model_validate(values)
    except ValidationError as error:
        raise CamtrailError(f"{where}, {'; '.join(map(_fault, error.errors()[:5]))}.") from None


def _fault(fault: ErrorDetails) -> str:
    key = ".".join(map(str, fault["loc"]))
    what = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
    return f"{key}: " * bool(key) + what.removeprefix("Value error, ")
