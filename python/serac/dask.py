"""Tables on a Dask cluster, whose workers need the same version of Serac.

Workers only read and write files. The calling process plans, and makes the one commit, with one
result for each task. So a task that is run again, or a worker that dies, adds no row twice.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import dask
import dask.dataframe as dd
import pandas
import pyarrow

from serac import _native
from serac._arguments import Identifier, Location, Names, Settings
from serac._catalog import Catalog
from serac._errors import ConflictError
from serac._origin import TableOrigin
from serac._results import MigrationResult, RewriteResult, WriteResult
from serac._table import Mode, Table, _reopen, mode_number
from serac._tasks import RewriteTask, ScanTask, Workers, WrittenFiles

if TYPE_CHECKING:
    from serac.expressions import Filter

__all__ = ["migrate", "read_table", "rewrite_data_files", "write_table"]


def read_table(
    table: Table,
    row_filter: Filter = "",
    selected_fields: Names = ("*",),
    *,
    snapshot_id: int | None = None,
    ref: str | None = None,
    task_bytes: int = _native.default_task_bytes,
) -> dd.DataFrame:
    """A frame of one snapshot, with a partition for about every `task_bytes` of files.

    The filter skips files here, and row groups and pages on the workers. They decode only the
    columns that a computation uses. Columns keep their Arrow types, so NULL changes no integer.
    """
    _expect(table, Table)
    scan = table.scan(row_filter, selected_fields, snapshot_id=snapshot_id, ref=ref)
    empty = _to_pandas(scan.projection().as_arrow().empty_table())
    with dask.config.set({"dataframe.convert-string": False}):
        if not (tasks := scan.plan_tasks(task_bytes)):
            return dd.from_pandas(empty, npartitions=1)
        return dd.from_map(_read, tasks, meta=empty, label="read-iceberg", enforce_metadata=False)


def write_table(
    frame: dd.DataFrame,
    table: Table,
    mode: Mode = "append",
    *,
    snapshot_properties: Settings | None = None,
    branch: str | None = None,
) -> WriteResult:
    """Computes the frame, and commits all of its rows or none. An index with a name is a column."""
    _expect(frame, dd.DataFrame)
    _expect(table, Table)
    mode_number(mode)
    # An empty write refuses a table that cannot take files, before the cluster does any work.
    table.write_files(frame._meta)
    write = dask.delayed(_write, pure=False)
    target = table._origin, table.schema().schema_id
    written = dask.compute(*(write(*target, part) for part in frame.to_delayed()))
    return table.commit_files(written, mode, snapshot_properties=snapshot_properties, branch=branch)


def rewrite_data_files(
    table: Table,
    row_filter: Filter = "",
    *,
    sort_order: str | None = None,
    branch: str | None = None,
    options: Settings | None = None,
    task_bytes: int = _native.default_task_bytes,
) -> RewriteResult:
    """As table.maintenance.rewrite_data_files(), with each group of files rewritten on a worker."""
    workers = Workers(_run_all, task_bytes)
    return table.maintenance.rewrite_data_files(
        row_filter, sort_order=sort_order, branch=branch, options=options, workers=workers
    )


def migrate(
    catalog: Catalog,
    source: Location,
    identifier: Identifier,
    *,
    task_bytes: int = _native.default_task_bytes,
    **options: Any,
) -> MigrationResult:
    """As catalog.migrate(rewrite=True), with the rows copied and compared on the workers."""
    workers = Workers(_run_all, task_bytes)
    options.setdefault("rewrite", True)
    return catalog.migrate(source, identifier, workers=workers, **options)


def _expect(given: object, kind: type) -> None:
    if not isinstance(given, kind):
        names = [f"{one.__module__.split('.')[0]}.{one.__name__}" for one in (kind, type(given))]
        raise TypeError("expected a {}, not a {}".format(*names))


def _share_of_worker() -> dict[str, str]:
    """Settings for one task, beside which Dask runs one on each other thread."""
    settings = {"serac.threads": "1"}
    try:
        from distributed import get_worker

        worker = get_worker()
    except (ImportError, ValueError):
        return settings
    if limit := worker.memory_manager.memory_limit:
        settings["serac.memory-limit"] = str(limit // worker.state.nthreads // 2)
    return settings


def _to_pandas(rows: pyarrow.Table) -> pandas.DataFrame:
    if not rows.num_columns:
        return pandas.DataFrame(index=pandas.RangeIndex(rows.num_rows))
    return rows.to_pandas(types_mapper=pandas.ArrowDtype)


def _read(task: ScanTask, columns: list[str] | None = None) -> pandas.DataFrame:
    return _to_pandas(task.read(columns, _share_of_worker()).to_arrow())


def _write(origin: TableOrigin, schema_id: int, rows: pandas.DataFrame) -> WrittenFiles:
    table = _reopen(origin, _share_of_worker())
    if table.schema().schema_id != schema_id:
        raise ConflictError(f"another writer has changed the columns of {origin.name}")
    return table.write_files(rows)


def _run(task: RewriteTask) -> WrittenFiles:
    return task.run(_share_of_worker())


def _run_all(tasks: list[RewriteTask]) -> Iterable[WrittenFiles]:
    run = dask.delayed(_run, pure=False)
    return cast(Iterable[WrittenFiles], dask.compute(*(run(task) for task in tasks)))
