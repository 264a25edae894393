from __future__ import annotations

from typing import TYPE_CHECKING, Any

from serac import _native
from serac._arguments import Names, name_list
from serac._origin import TableOrigin
from serac._results import PlannedFile
from serac._rows import Readable, Rows
from serac._schema import Schema
from serac._tasks import ScanTask
from serac.expressions import And, Filter, _text

if TYPE_CHECKING:
    import pyarrow


def selected_columns(selected_fields: Names) -> list[str]:
    names = name_list(selected_fields)
    if not names:
        raise ValueError('select at least one column, or "*" for all')
    return [] if names == ["*"] else names


class Scan(Readable):
    """A read of one snapshot. Later commits do not change it, and it can be read many times."""

    def __init__(self, table: _native.Table, origin: TableOrigin, options: dict[str, Any]) -> None:
        self._table = table
        self._origin = origin
        self._options = options
        self._schema = Schema(table.scan_schema(options))

    def projection(self) -> Schema:
        return self._schema

    def select(self, *names: str) -> Scan:
        return self._with(columns=selected_columns(names))

    def filter(self, condition: Filter) -> Scan:
        before = self._options["filter"]
        return self._with(filter=_text(And(before, condition) if before.strip() else condition))

    def use_ref(self, name: str) -> Scan:
        return self._with(ref=name)

    def count(self) -> int:
        """From metadata alone, where that is exact."""
        return self._table.scan_count(self._options)

    def plan_files(self) -> list[PlannedFile]:
        """The data files that partitions and statistics cannot rule out."""
        return [PlannedFile(**file) for file in self._table.scan_files(self._options)]

    def plan_tasks(self, task_bytes: int = _native.default_task_bytes) -> list[ScanTask]:
        """Tasks whose rows, in order, are the scan's. Each has as many whole files as fit."""
        tasks = self._table.scan_tasks(self._options, task_bytes)
        return [ScanTask(self._origin, task) for task in tasks]

    def _with(self, **changes: object) -> Scan:
        return Scan(self._table, self._origin, self._options | changes)

    def _open(self) -> _native.Stream:
        return self._table.scan_rows(self._options)

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()


class Inspect:
    """A table's metadata tables. Calling it streams any of them by name."""

    def __init__(self, table: _native.Table) -> None:
        self._table = table

    def __call__(self, name: str) -> Rows:
        return Rows(self._table.inspect(name))

    def snapshots(self) -> pyarrow.Table:
        return self("snapshots").to_arrow()

    def history(self) -> pyarrow.Table:
        return self("history").to_arrow()

    def refs(self) -> pyarrow.Table:
        return self("refs").to_arrow()

    def metadata_log_entries(self) -> pyarrow.Table:
        return self("metadata_log_entries").to_arrow()

    def manifests(self) -> pyarrow.Table:
        return self("manifests").to_arrow()

    def entries(self) -> pyarrow.Table:
        return self("entries").to_arrow()

    def files(self) -> pyarrow.Table:
        return self("files").to_arrow()

    def data_files(self) -> pyarrow.Table:
        return self("data_files").to_arrow()

    def delete_files(self) -> pyarrow.Table:
        return self("delete_files").to_arrow()

    def partitions(self) -> pyarrow.Table:
        return self("partitions").to_arrow()
