"""Python's values in the spellings that the library takes."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from uuid import UUID

type Identifier = str | tuple[str, ...]
type Location = str | os.PathLike[str]
type Names = str | Iterable[str]
type Settings = Mapping[str, object]
type Literal = str | bytes | float | Decimal | date | time | UUID | None


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def name_text(identifier: Identifier) -> str:
    """Of a table or namespace. A tuple's parts are taken as they are."""
    return identifier if isinstance(identifier, str) else ".".join(map(quoted, identifier))


def name_parts(text: str) -> tuple[str, ...]:
    """Of a name that the library has spelled."""
    parts = re.findall(r'"(?:[^"]|"")*"|[^.]+', text)
    return tuple(part[1:-1].replace('""', '"') if part[0] == '"' else part for part in parts)


def column_text(column: Identifier) -> str:
    """Dots in a string lead into structs. A name that holds a dot goes in a tuple."""
    return name_text(tuple(column.split(".")) if isinstance(column, str) else column)


def name_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def setting_texts(settings: Settings | None) -> dict[str, str]:
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in (settings or {}).items()
        if value is not None
    }


def literal_text(value: Literal) -> str:
    if type(value).__name__ in ("NaTType", "NAType"):  # pandas has these for NULL
        return "NULL"
    match value:
        case None:
            return "NULL"
        case str():
            return "'" + value.replace("'", "''") + "'"
        case bytes():
            return f"X'{value.hex()}'"
        case bool():
            return str(value).lower()
        case date() | time():
            return f"'{value.isoformat()}'"
        case UUID():
            return f"'{value}'"
        case Decimal():
            return f"{value:f}" if value.is_finite() else f"'{value}'"
    return _number_text(value)


def _number_text(value: object) -> str:
    if isinstance(value, Integral):
        return str(int(value))
    kind = f"{type(value).__module__}.{type(value).__name__}"
    if kind in ("numpy.bool", "numpy.bool_"):
        return literal_text(bool(value))
    if kind == "numpy.datetime64":
        return "NULL" if str(value) == "NaT" else f"'{value}'"
    if not isinstance(value, Real):
        raise TypeError(f"a constant cannot be of the type {kind}")
    text = repr(float(value))
    return text if text[-1].isdigit() else f"'{text}'"


def milliseconds(moment: datetime | None) -> int | None:
    """A time without a zone is in UTC."""
    if moment is None:
        return None
    if not isinstance(moment, datetime):
        raise TypeError(f"a time must be a datetime, not {moment!r}")
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - datetime.fromtimestamp(0, UTC)) // timedelta(milliseconds=1)
