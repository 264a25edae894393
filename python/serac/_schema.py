from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, cast

from serac import _native
from serac._errors import NotFoundError
from serac._rows import ArrowStream, as_stream

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True)
class Field:
    field_id: int
    name: str
    field_type: str
    """As the specification spells it: "long", "decimal(9,2)", "list<string>"."""
    required: bool
    doc: str


class Schema:
    """A table's or a scan's columns."""

    def __init__(self, native: _native.Schema) -> None:
        self._native = native
        self.schema_id: int = native.id
        self.identifier_field_ids: list[int] = native.identifier_field_ids
        self.fields: tuple[Field, ...] = tuple(
            Field(one["id"], one["name"], one["type"], one["required"], one["doc"])
            for one in native.fields()
        )

    @property
    def column_names(self) -> list[str]:
        return [field.name for field in self.fields]

    def find_field(self, name: str) -> Field:
        for field in self.fields:
            if field.name == name:
                return field
        raise NotFoundError(f"there is no column {name}")

    def as_arrow(self) -> pyarrow.Schema:
        import pyarrow

        return pyarrow.schema(self)

    def __arrow_c_schema__(self) -> object:
        return self._native.export_schema()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Schema)
            and self.fields == other.fields
            and self.identifier_field_ids == other.identifier_field_ids
        )

    def __repr__(self) -> str:
        columns = (f"{f.name} {f.field_type}{' not null' * f.required}" for f in self.fields)
        return f"Schema({', '.join(columns)})"


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


type SchemaLike = str | ArrowSchema | ArrowStream


def native_schema(schema: SchemaLike, format_version: int) -> _native.Schema:
    if isinstance(schema, Schema):
        return schema._native
    if isinstance(schema, str):
        return _native.Schema.parse(schema)
    # By its class, since a frame answers to the names of its columns as well.
    if export := getattr(type(schema), "__arrow_c_schema__", None):
        return _native.Schema.from_arrow(export(schema), format_version)
    if hasattr(schema, "__dask_graph__"):
        schema = cast(Any, schema)._meta
    if not hasattr(schema, "__arrow_c_stream__"):
        raise TypeError(
            'a schema is text such as "id long, name string", an Arrow schema or a data frame, '
            f"not {type(schema).__module__}.{type(schema).__name__}"
        )
    return _native.Schema.of_rows(as_stream(cast(ArrowStream, schema)), format_version)
