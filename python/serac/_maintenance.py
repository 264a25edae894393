from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

from serac import _native
from serac._arguments import Names, Settings, milliseconds, name_list, setting_texts
from serac._origin import CatalogOrigin
from serac._pending import Pending
from serac._results import ExpiryResult, Finding, Problem, RewriteResult
from serac._tasks import Workers, native_workers
from serac.expressions import Filter, _text


class ExpireSnapshots(Pending):
    """Forgets snapshots, and deletes the files that only they reach.

    With nothing set, it follows the table's history.expire.* properties. With only ids, it takes
    only those.
    """

    def __init__(self, table: _native.Table) -> None:
        self._table = table
        self._options: dict[str, Any] = {}

    def older_than(self, moment: datetime) -> Self:
        self._options["older_than_ms"] = milliseconds(moment)
        return self

    def retain_last(self, count: int) -> Self:
        self._options["retain_last"] = count
        return self

    def by_ids(self, snapshot_ids: Iterable[int]) -> Self:
        self._options.setdefault("snapshot_ids", []).extend(snapshot_ids)
        return self

    def by_id(self, snapshot_id: int) -> Self:
        return self.by_ids([snapshot_id])

    def commit(self) -> ExpiryResult:
        options = self._options | {"only_ids": self._options.keys() == {"snapshot_ids"}}
        return ExpiryResult(**self._table.expire_snapshots(options))


class Maintenance:
    """Keeps a table fast and small. None of it changes what a query returns."""

    def __init__(self, table: _native.Table, catalog: CatalogOrigin) -> None:
        self._table = table
        self._catalog = catalog

    def run(self, *, dry_run: bool = False) -> list[Finding]:
        """Finds what the table needs, and mends the findings that are automatic."""
        return [Finding(**finding) for finding in self._table.maintain(dry_run)]

    def rewrite_data_files(
        self,
        row_filter: Filter = "",
        *,
        sort_order: str | None = None,
        branch: str | None = None,
        options: Settings | None = None,
        workers: Workers | None = None,
    ) -> RewriteResult:
        """Joins small files, splits large ones and applies deletes. The options are Spark's."""
        request = {
            "filter": _text(row_filter),
            "sort_by": sort_order,
            "branch": branch,
            "options": setting_texts(options),
            "workers": native_workers(workers, self._catalog),
        }
        return RewriteResult(**self._table.rewrite_data_files(request))

    def rewrite_position_delete_files(self, *, options: Settings | None = None) -> RewriteResult:
        request = {"options": setting_texts(options)}
        return RewriteResult(**self._table.rewrite_position_delete_files(request))

    def rewrite_manifests(self) -> RewriteResult:
        return RewriteResult(**self._table.rewrite_manifests())

    def expire_snapshots(self) -> ExpireSnapshots:
        return ExpireSnapshots(self._table)

    def remove_orphan_files(
        self, *, older_than: datetime | None = None, dry_run: bool = False
    ) -> list[str]:
        """Deletes files that the table does not lead to: by default, those over three days old."""
        return self._table.remove_orphan_files(milliseconds(older_than), dry_run)

    def compute_table_stats(self, columns: Names = ()) -> None:
        self._table.compute_table_stats(name_list(columns))

    def verify(self, *, deep: bool = False) -> list[Problem]:
        """Holds every file of every snapshot against its manifest entry."""
        return [Problem(**problem) for problem in self._table.verify(deep)]
