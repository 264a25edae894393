from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Any, Self
from typing import Literal as OneOf

from serac import _native
from serac._arguments import (
    Literal,
    Location,
    Names,
    Settings,
    literal_text,
    milliseconds,
    name_list,
    name_parts,
    setting_texts,
)
from serac._errors import InvalidError
from serac._evolution import UpdateSchema, UpdateSpec
from serac._maintenance import Maintenance
from serac._origin import CatalogOrigin, TableOrigin, absolute
from serac._pending import end_transaction
from serac._results import MigrationResult, Ref, Snapshot, WriteResult
from serac._rows import ArrowStream, Rows, as_stream
from serac._scan import Inspect, Scan, selected_columns
from serac._schema import Schema
from serac._snapshots import ManageSnapshots
from serac._tasks import WrittenFiles, bytes_of
from serac.expressions import Filter, _text

type Mode = OneOf["append", "overwrite", "overwrite_partitions"]
MODES = ("append", "overwrite", "overwrite_partitions")


def _target(snapshot_properties: Settings | None, branch: str | None) -> dict[str, object]:
    return {"summary": setting_texts(snapshot_properties), "branch": branch}


def mode_number(mode: Mode) -> int:
    if mode not in MODES:
        raise InvalidError(f"mode must be one of {', '.join(MODES)}, not {mode!r}")
    return MODES.index(mode)


class Table:
    """A table as of its last load, refresh or change. Each change is one durable commit.

    A pickle holds its name and its catalog's settings, and loads the current version.
    """

    def __init__(
        self,
        native: _native.Table,
        origin: TableOrigin,
        catalog: _native.Catalog | None,
        transaction: _native.Transaction | None = None,
    ) -> None:
        self._native = native
        self._origin = origin
        self._catalog = catalog
        self._transaction = transaction

    def __repr__(self) -> str:
        return f"<serac.Table {self._origin.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self._is_staged():
            raise InvalidError("a table of an open transaction cannot go to another process")
        return _reopen, (self._origin,)

    def name(self) -> tuple[str, ...]:
        return name_parts(self._native.name())

    def location(self) -> str:
        return self._native.location()

    @property
    def metadata_location(self) -> str:
        return self._native.metadata_location()

    @property
    def format_version(self) -> int:
        return self._native.format_version()

    @property
    def properties(self) -> dict[str, str]:
        return self._native.properties()

    def schema(self) -> Schema:
        return Schema(self._native.schema())

    def spec(self) -> str:
        """As create_table() takes it: "day(ts), bucket(16, id)"."""
        return self._native.partitioned_by()

    def sort_order(self) -> str:
        return self._native.sorted_by()

    def current_snapshot(self) -> Snapshot | None:
        snapshot = self._native.current_snapshot()
        return Snapshot(**snapshot) if snapshot else None

    def snapshots(self) -> list[Snapshot]:
        """Oldest first."""
        return [Snapshot(**snapshot) for snapshot in self._native.snapshots()]

    def refs(self) -> dict[str, Ref]:
        return {ref["name"]: Ref(**ref) for ref in self._native.refs()}

    def refresh(self) -> Self:
        self._native.refresh()
        return self

    def scan(
        self,
        row_filter: Filter = "",
        selected_fields: Names = ("*",),
        *,
        snapshot_id: int | None = None,
        ref: str | None = None,
        as_of: datetime | None = None,
        appended_after: int | None = None,
        limit: int | None = None,
    ) -> Scan:
        """At most one of snapshot_id, ref and as_of picks the snapshot.

        With appended_after, a snapshot's id, it reads only what appends have added since.
        """
        options = {
            "filter": _text(row_filter),
            "columns": selected_columns(selected_fields),
            "snapshot_id": snapshot_id,
            "ref": ref,
            "as_of_ms": milliseconds(as_of),
            "appended_after": appended_after,
            "limit": limit,
        }
        return Scan(self._native.read_only(), self._origin, options)

    @property
    def inspect(self) -> Inspect:
        return Inspect(self._native)

    def changelog(
        self,
        after: int | None = None,
        until: int | None = None,
        *,
        ref: str | None = None,
        pair_updates: bool = False,
        key: Names = (),
        net: bool = False,
    ) -> Rows:
        """The rows that commits inserted and deleted between two snapshots, oldest first."""
        span = {"after": after, "until": until, "ref": ref}
        pairing = {"pair_updates": pair_updates, "key": name_list(key), "net": net}
        return Rows(self._native.changes(span | pairing))

    def append(
        self,
        df: ArrowStream,
        snapshot_properties: Settings | None = None,
        branch: str | None = None,
    ) -> WriteResult:
        """Matches columns by name."""
        target = _target(snapshot_properties, branch)
        return WriteResult(**self._native.append(as_stream(df), target))

    def overwrite(
        self,
        df: ArrowStream,
        overwrite_filter: Filter = "true",
        snapshot_properties: Settings | None = None,
        *,
        branch: str | None = None,
    ) -> WriteResult:
        """Replaces the rows that pass the filter, which the new rows must pass too.

        It is a conflict if another writer has changed those rows since this handle's version.
        """
        if not _text(overwrite_filter).strip():
            raise InvalidError("the filter is empty; to replace every row, leave it out")
        target = _target(snapshot_properties, branch)
        with self._together() as table:
            return WriteResult(**table.overwrite(as_stream(df), _text(overwrite_filter), target))

    def dynamic_partition_overwrite(
        self,
        df: ArrowStream,
        snapshot_properties: Settings | None = None,
        branch: str | None = None,
    ) -> WriteResult:
        """Replaces the partitions that get rows. It conflicts as overwrite() does."""
        target = _target(snapshot_properties, branch)
        with self._together() as table:
            return WriteResult(**table.overwrite_partitions(as_stream(df), target))

    def delete(
        self,
        delete_filter: Filter,
        snapshot_properties: Settings | None = None,
        *,
        branch: str | None = None,
    ) -> WriteResult:
        target = _target(snapshot_properties, branch)
        return WriteResult(**self._native.delete(_text(delete_filter), target))

    def update(
        self,
        row_filter: Filter,
        values: Mapping[str, Literal],
        snapshot_properties: Settings | None = None,
        *,
        branch: str | None = None,
    ) -> WriteResult:
        """Sets columns to constants in the rows that pass the filter."""
        texts = {column: literal_text(value) for column, value in values.items()}
        target = _target(snapshot_properties, branch)
        return WriteResult(**self._native.update(_text(row_filter), texts, target))

    def upsert(
        self,
        df: ArrowStream,
        join_cols: Names | None = None,
        *,
        snapshot_properties: Settings | None = None,
        branch: str | None = None,
    ) -> WriteResult:
        """Updates the rows whose key is given, and inserts the others.

        The default key is the identifier fields.
        """
        target = _target(snapshot_properties, branch)
        return WriteResult(**self._native.upsert(as_stream(df), name_list(join_cols or ()), target))

    def add_folder(
        self,
        path: Location,
        *,
        partition_filter: Settings | None = None,
        again: bool = False,
        ignore_changes: bool = False,
    ) -> MigrationResult:
        """Adopts the Parquet, ORC and Avro files of a Hive folder, where they lie."""
        source = {
            "path": os.fspath(path),
            "partition_filter": setting_texts(partition_filter),
            "again": again,
            "ignore_changes": ignore_changes,
        }
        return MigrationResult._of(self._native.add_files(source))

    def write_files(self, df: ArrowStream) -> WrittenFiles:
        """Writes the rows as append() would, but commits nothing."""
        return WrittenFiles(self._native.write_files(as_stream(df)))

    def commit_files(
        self,
        files: Iterable[WrittenFiles],
        mode: Mode = "append",
        *,
        snapshot_properties: Settings | None = None,
        branch: str | None = None,
    ) -> WriteResult:
        """Adds what write_files() wrote, in any process, in one commit. No file goes in twice."""
        target = _target(snapshot_properties, branch)
        with nullcontext(self._native) if mode == "append" else self._together() as table:
            return WriteResult(**table.commit_files(bytes_of(files), mode_number(mode), target))

    def set_properties(self, properties: Settings | None = None, **more: object) -> Self:
        self._native.update_properties(setting_texts({**(properties or {}), **more}), [])
        return self

    def remove_properties(self, *names: str) -> Self:
        self._native.update_properties({}, list(names))
        return self

    def set_sort_order(self, order: str) -> Self:
        """Of rows written from now on: "country, amount desc". Empty means unsorted."""
        self._native.alter([{"kind": "sort", "order": order}])
        return self

    def update_schema(self) -> UpdateSchema:
        return UpdateSchema(self._native)

    def update_spec(self) -> UpdateSpec:
        return UpdateSpec(self._native)

    def manage_snapshots(self) -> ManageSnapshots:
        return ManageSnapshots(self._together)

    @property
    def maintenance(self) -> Maintenance:
        return Maintenance(self._native, self._origin.catalog)

    def transaction(self) -> Transaction:
        """Starts from this handle's version, and conflicts with what has come since."""
        if self._catalog is None:
            raise InvalidError(
                f"'{self._origin.name}' was opened without a catalog: it is read-only"
            )
        if self._is_staged():
            raise InvalidError("this table is part of a transaction already")
        return Transaction(self, self._catalog.begin())

    def _is_staged(self) -> bool:
        return self._transaction is not None and self._transaction.is_open()

    @contextmanager
    def _together(self) -> Iterator[_native.Table]:
        if self._is_staged():
            yield self._native
        else:
            with self.transaction() as transaction:
                yield transaction._native


class Transaction(Table):
    """A table whose changes commit together, at the end of a `with` block, or not at all."""

    _transaction: _native.Transaction

    def __init__(self, table: Table, transaction: _native.Transaction) -> None:
        native = transaction.join(table._native)
        super().__init__(native, table._origin, table._catalog, transaction)
        self._table = table

    def commit_transaction(self) -> Table:
        self._transaction.commit()
        self._table._native.assign(self._native)
        return self._table

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        end_transaction(self._transaction, self.commit_transaction, has_failed=kind is not None)


def open_table(location: Location, **properties: object) -> Table:
    """Opens a metadata file or a table's folder, read-only and without a catalog."""
    catalog = CatalogOrigin("", setting_texts(properties))
    native = _native.Table.open(os.fspath(location), catalog.settings)
    return Table(native, TableOrigin(catalog, absolute(os.fspath(location)), is_static=True), None)


def _reopen(origin: TableOrigin, defaults: dict[str, str] | None = None) -> Table:
    native, catalog = origin.open(defaults)
    return Table(native, origin, catalog)
