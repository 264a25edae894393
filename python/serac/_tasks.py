"""Shares of a job, and their results. They pickle, between processes with one version of Serac."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from serac import _native
from serac._arguments import Names, Settings, name_list, setting_texts
from serac._origin import CatalogOrigin, TableOrigin
from serac._rows import Rows


@dataclass(frozen=True)
class WrittenFiles:
    """Data files that are durable, but not yet in their table."""

    _bytes: bytes = field(repr=False)


@dataclass(frozen=True)
class ScanTask:
    """Some of a scan's files, with its filter and the deletes that apply to them."""

    _table: TableOrigin
    _bytes: bytes = field(repr=False)

    def read(self, selected_fields: Names | None = None, defaults: Settings | None = None) -> Rows:
        """Reads the scan's columns, or some of them. `defaults` adds to the catalog's settings."""
        columns = None if selected_fields is None else name_list(selected_fields)
        table, _ = self._table.open(setting_texts(defaults))
        return Rows(table.read_task(self._bytes, columns))


@dataclass(frozen=True)
class RewriteTask:
    """Files whose rows a compaction or a migration wants copied."""

    _catalog: CatalogOrigin
    _bytes: bytes = field(repr=False)

    def run(self, defaults: Settings | None = None) -> WrittenFiles:
        """Commits nothing, so it may be run again. `defaults` adds to the catalog's settings."""
        return WrittenFiles(self._catalog.open(setting_texts(defaults)).run_task(self._bytes))


@dataclass(frozen=True)
class Workers:
    """Where a compaction or a migration has its rows copied.

    `run` gets the tasks, and returns what each one's run() gave, in their order.
    """

    run: Callable[[list[RewriteTask]], Iterable[WrittenFiles]]
    task_bytes: int = _native.default_task_bytes


def native_workers(workers: Workers | None, catalog: CatalogOrigin) -> dict[str, Any] | None:
    if workers is None:
        return None

    def run(tasks: list[bytes]) -> list[bytes]:
        return bytes_of(workers.run([RewriteTask(catalog, task) for task in tasks]))

    return {"run": run, "task_bytes": workers.task_bytes}


def bytes_of(lists: Iterable[WrittenFiles]) -> list[bytes]:
    given = list(lists)
    for files in given:
        if not isinstance(files, WrittenFiles):
            raise TypeError(f"expected WrittenFiles, not {type(files).__name__}")
    return [files._bytes for files in given]
