"""Schemas and values in one form for all engines, so that their rows compare with ==.

Types are the specification's JSON. Booleans, integers and strings are themselves; floats, decimals,
dates, times (in UTC) and UUIDs are text; bytes are hexadecimal; a struct is a dictionary, and a map
is a sorted list of pairs.
"""

import re
import struct
import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import count

import pyarrow as pa

EPOCH = datetime(1970, 1, 1)
UNITS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def struct_of(**fields):
    return columns(fields)


def columns(fields, required=()):
    return {
        "type": "struct",
        "fields": [
            {"name": name, "type": type_, "required": name in required}
            for name, type_ in fields.items()
        ],
    }


def list_of(element):
    return {"type": "list", "element": element, "element-required": False}


def map_of(key, value):
    return {"type": "map", "key": key, "value": value, "value-required": False}


def kind(type_):
    """The type's name, without its parameters."""
    return type_["type"] if isinstance(type_, dict) else re.match(r"\w+", type_)[0]


def parameters(type_):
    return [int(number) for number in re.findall(r"\d+", type_)]


def field_types(type_):
    return {field["name"]: field["type"] for field in type_["fields"]}


def with_ids(type_, ids=None):
    ids = ids or count(1)
    match kind(type_):
        case "struct":
            fields = [field | {"id": next(ids)} for field in type_["fields"]]
            return type_ | {"fields": [f | {"type": with_ids(f["type"], ids)} for f in fields]}
        case "list" | "map":
            parts = [part for part in ("element", "key", "value") if part in type_]
            numbered = type_ | {f"{part}-id": next(ids) for part in parts}
            return numbered | {part: with_ids(type_[part], ids) for part in parts}
    return type_


def without_ids(type_):
    if isinstance(type_, list):
        return [without_ids(item) for item in type_]
    if isinstance(type_, dict):
        return {
            key: value if key == "name" else without_ids(value)
            for key, value in type_.items()
            if not key.endswith(("id", "ids"))
        }
    return type_.replace(" ", "") if isinstance(type_, str) else type_


def ordered(rows):
    return sorted(rows, key=lambda row: (row.get("id") or 0, repr(row)))


def float_text(value, single):
    """The shortest text that gives this number back."""
    if not single:
        return repr(float(value))
    packed = struct.pack("f", float(value))
    for digits in range(1, 10):
        shorter = float(f"{struct.unpack('f', packed)[0]:.{digits}g}")
        if abs(shorter) < 3.40282356e38 and struct.pack("f", shorter) == packed:
            return repr(shorter)
    return repr(float(value))


def timestamp_text(units, unit):
    seconds, fraction = divmod(units, UNITS_PER_SECOND[unit])
    digits = f"{fraction * 10**9 // UNITS_PER_SECOND[unit]:09}".rstrip("0")
    return (EPOCH + timedelta(seconds=seconds)).isoformat() + ("." + digits if digits else "")


def timestamp_units(text, unit):
    whole, _, digits = text.partition(".")
    seconds = (datetime.fromisoformat(whole) - EPOCH) // timedelta(seconds=1)
    return (seconds * 10**9 + int(digits.ljust(9, "0"))) * UNITS_PER_SECOND[unit] // 10**9


def clock_text(text):
    """Any ISO spelling of a time, or of a timestamp in UTC."""
    day, minutes, seconds, digits = re.fullmatch(
        r"([\d-]+[T ])?(\d\d:\d\d)(:\d\d)?(\.\d+)?(?:Z|\+00|\+00:00)?", text
    ).groups("")
    return day.replace(" ", "T") + minutes + (seconds or ":00") + digits.rstrip("0").rstrip(".")


def from_json(type_, value, read_bytes=bytes.fromhex):
    """Reads a value from an engine's JSON, which has to be parsed with its fractions as text."""
    if value is None:
        return None
    match kind(type_):
        case "struct":
            types = field_types(type_)
            return {
                name: from_json(types[name], item, read_bytes) if name in types else item
                for name, item in value.items()
            }
        case "list":
            return [from_json(type_["element"], item, read_bytes) for item in value]
        case "map":
            pairs = value.items() if isinstance(value, dict) else value
            return sorted(
                [
                    from_json(type_["key"], key, read_bytes),
                    from_json(type_["value"], item, read_bytes),
                ]
                for key, item in pairs
            )
        case "int" | "long":
            return int(value)
        case "float" | "double":
            return float_text(value, single=type_ == "float")
        case "decimal":
            return f"{Decimal(value):f}"
        case "time" | "timestamp" | "timestamptz" | "timestamp_ns" | "timestamptz_ns":
            return clock_text(value)
        case "fixed" | "binary":
            return read_bytes(value).hex()
    return value


def from_arrow(scalar):
    type_ = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(type_):
        return {field.name: from_arrow(scalar[index]) for index, field in enumerate(type_)}
    if pa.types.is_map(type_):
        return sorted([from_arrow(pair[0]), from_arrow(pair[1])] for pair in scalar.values)
    if pa.types.is_nested(type_):
        return [from_arrow(item) for item in scalar.values]
    if pa.types.is_timestamp(type_):
        return timestamp_text(scalar.value, type_.unit)
    if pa.types.is_time(type_):
        return timestamp_text(scalar.value, type_.unit).partition("T")[2]
    match value := scalar.as_py():
        case float():
            return float_text(value, single=pa.types.is_float32(type_))
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.hex()
        case date() | uuid.UUID():
            return str(value)
    return value


def arrow_rows(table):
    return [
        {name: from_arrow(table[name][index]) for name in table.column_names}
        for index in range(len(table))
    ]


def to_python(type_, value):
    """What PyArrow builds an array from."""
    if value is None:
        return None
    match kind(type_):
        case "struct":
            return {name: to_python(t, value.get(name)) for name, t in field_types(type_).items()}
        case "list":
            return [to_python(type_["element"], item) for item in value]
        case "map":
            return [(to_python(type_["key"], k), to_python(type_["value"], v)) for k, v in value]
        case "float" | "double":
            return float(value)
        case "decimal":
            return Decimal(value)
        case "date":
            return date.fromisoformat(value)
        case "time":
            return timestamp_units(f"1970-01-01T{value}", "us")
        case "timestamp" | "timestamptz":
            return timestamp_units(value, "us")
        case "timestamp_ns" | "timestamptz_ns":
            return timestamp_units(value, "ns")
        case "uuid":
            return uuid.UUID(value).bytes
        case "fixed" | "binary":
            return bytes.fromhex(value)
    return value
