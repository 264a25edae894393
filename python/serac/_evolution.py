"""Changes of columns and partitioning. None rewrites data, and all of a commit apply or none."""

import re
from typing import Any, Self

from serac import _native
from serac._arguments import Identifier, Literal, column_text, literal_text, name_parts, quoted
from serac._errors import InvalidError
from serac._pending import Pending
from serac._schema import SchemaLike, native_schema


def _type_text(field_type: object) -> str:
    # What another library's nested type prints leaves out which parts are required.
    if not isinstance(field_type, str) and "<" in str(field_type):
        raise TypeError('give a nested type as text, such as "list<string>" or "struct<x: int>"')
    return str(field_type)


def _sibling(path: Identifier, other: Identifier) -> tuple[str, ...]:
    """The full path of a neighbour that is given by that, or by its name alone."""
    parent, named = name_parts(column_text(path))[:-1], name_parts(column_text(other))
    if named[:-1] not in ((), parent):
        raise InvalidError(f"{path} can only move within its struct, and {other} is not in that")
    return (*parent, named[-1])


class _Alterations(Pending):
    def __init__(self, table: _native.Table) -> None:
        self._table = table
        self._changes: list[dict[str, Any]] = []

    def commit(self) -> None:
        if self._changes:
            self._table.alter(self._changes)
            self._changes = []

    def _add(self, kind: str, **members: object) -> Self:
        self._changes.append({"kind": kind, **members})
        return self


class UpdateSchema(_Alterations):
    """Types are text, "decimal(9,2)", or one of PyIceberg's primitive types."""

    def add_column(
        self,
        path: Identifier,
        field_type: object,
        doc: str | None = None,
        required: bool = False,
        default_value: Literal = None,
    ) -> Self:
        return self._add(
            "add",
            column=column_text(path),
            type=_type_text(field_type),
            doc=doc,
            required=required,
            default_value=None if default_value is None else literal_text(default_value),
        )

    def delete_column(self, path: Identifier) -> Self:
        return self._add("drop", column=column_text(path))

    def rename_column(self, path_from: Identifier, new_name: str) -> Self:
        return self._add("rename", column=column_text(path_from), new_name=new_name)

    def update_column(
        self,
        path: Identifier,
        field_type: object = None,
        required: bool | None = None,
        doc: str | None = None,
    ) -> Self:
        column = column_text(path)
        if field_type is not None:
            self._add("widen", column=column, type=_type_text(field_type))
        if required is not None:
            self._add("require", column=column, required=required)
        if doc is not None:
            self._add("comment", column=column, doc=doc)
        return self

    def make_column_optional(self, path: Identifier) -> Self:
        return self.update_column(path, required=False)

    def set_default_value(self, path: Identifier, default_value: Literal) -> Self:
        return self._add("default", column=column_text(path), value=literal_text(default_value))

    def move_first(self, path: Identifier) -> Self:
        return self._add("move", column=column_text(path), position={"first": True})

    def move_after(self, path: Identifier, after_name: Identifier) -> Self:
        position = {"after": _sibling(path, after_name)[-1]}
        return self._add("move", column=column_text(path), position=position)

    def move_before(self, path: Identifier, before_name: Identifier) -> Self:
        return self.move_after(path, before_name).move_after(_sibling(path, before_name), path)

    def set_identifier_fields(self, *fields: Identifier) -> Self:
        return self._add("identify", columns=[column_text(field) for field in fields])

    def union_by_name(self, new_schema: SchemaLike) -> Self:
        """Adds, widens and makes optional whatever rows of that schema need."""
        return self._add("unite", schema=native_schema(new_schema, self._table.format_version()))


class UpdateSpec(_Alterations):
    def add_field(
        self,
        source_column_name: Identifier,
        transform: object,
        partition_field_name: str | None = None,
    ) -> Self:
        """The transform is "day", "bucket[16]" and so on, or one of PyIceberg's."""
        parts = re.fullmatch(r"(\w+)(?:\[(\d+)\])?", str(transform))
        if not parts:
            raise ValueError(f'a transform is like "day" or "bucket[16]", not "{transform}"')
        width = f"{parts[2]}, " if parts[2] else ""
        name = f" AS {quoted(partition_field_name)}" if partition_field_name else ""
        field = f"{parts[1]}({width}{column_text(source_column_name)}){name}"
        return self._add("add_field", field=field)

    def add_identity(self, source_column_name: Identifier) -> Self:
        return self.add_field(source_column_name, "identity")

    def remove_field(self, name: str) -> Self:
        return self._add("drop_field", field=quoted(name))
