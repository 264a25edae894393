"""PyIceberg's side, with PyArrow to aggregate. usage: pyiceberg_worker THREADS"""

import logging
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.manifest import clear_manifest_cache
from pyiceberg.table import Table
from pyiceberg.transforms import MonthTransform

from bench.workers import Cells, parse_settings, serve

TABLE = ("bench", "orders")


def open_catalog(folder: Path, *settings: str) -> SqlCatalog:
    local = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": str(folder)}
    return SqlCatalog("default", **local | parse_settings(settings))


def read(table: Table, *columns: str, where: str = "true") -> pa.Table:
    return table.scan(row_filter=where, selected_fields=columns).to_arrow()


def cells(rows: pa.Table) -> Cells:
    return [cell for row in rows.to_pylist() for cell in row.values()]


def sums(table: Table) -> Cells:
    return [pc.sum(column).as_py() for column in read(table, "quantity", "weight", "amount")]


def groups(table: Table) -> Cells:
    totals = read(table, "country", "amount").group_by("country")
    return cells(totals.aggregate([([], "count_all"), ("amount", "sum")]).sort_by("country"))


def filtered(table: Table) -> Cells:
    rows = read(table, "amount", where="status = 'returned' and quantity > 10")
    return [len(rows), pc.sum(rows["amount"]).as_py()]


def strings(table: Table) -> Cells:
    return [pc.sum(pc.match_substring(read(table, "email")["email"], "abc")).as_py()]


QUERIES: dict[str, Callable[[Table], Cells]] = {
    "sums": sums,
    "groups": groups,
    "filter": filtered,
    "strings": strings,
}


class PyIcebergWorker:
    @cached_property
    def table(self) -> Table:
        return self.catalog.load_table(TABLE)

    def open(self, warehouse: str, *settings: str) -> None:
        vars(self).clear()
        clear_manifest_cache()
        self.catalog = open_catalog(Path(warehouse), *settings)

    def plan(self, key: str) -> Cells:
        tasks = list(self.table.scan(row_filter=f"customer_id = {key}").plan_files())
        return [len(tasks), sum(task.file.record_count for task in tasks)]

    def create(self, file: str) -> None:
        self.rows = pq.read_table(file)
        self.catalog.create_namespace_if_not_exists(TABLE[0])
        self.table = self.catalog.create_table_if_not_exists(TABLE, self.rows.schema)

    def append(self) -> Cells:
        self.table.append(self.rows)
        snapshot = self.table.current_snapshot()
        assert snapshot and snapshot.summary
        return [snapshot.summary["total-records"]]

    def try_append(self) -> Cells:
        try:
            self.table.refresh().append(self.rows)
        except CommitFailedException:
            return ["refused"]
        return ["committed"]

    def merge(self, file: str) -> None:
        self.table.upsert(pq.read_table(file), join_cols=["id"])

    def delete(self, condition: str) -> None:
        self.table.delete(condition)

    def add_files(self, folder: str) -> None:
        self.table.add_files(sorted(map(str, Path(folder).glob("*/*.parquet"))))

    def load(self, layout: str, level: str, *files: str) -> None:
        """PyIceberg does not sort, but it keeps the order of the rows, which is by id."""
        rows = pq.read_table(list(files))
        properties = {"write.parquet.compression-level": level}
        self.catalog.create_namespace(TABLE[0])
        with self.catalog.create_table_transaction(
            TABLE, rows.schema, properties=properties
        ) as new:
            if layout == "partitioned":
                with new.update_spec() as spec:
                    spec.add_field("ordered_at", MonthTransform()).add_identity("country")
            new.append(rows)

    def query(self, name: str, _sql: str) -> Cells:
        return QUERIES[name](self.table)

    def lookup(self, key: str) -> Cells:
        return cells(read(self.table, "*", where=f"id = {key}"))


if __name__ == "__main__":
    # It warns of each retried commit, which would bury the figures.
    logging.getLogger("pyiceberg.table").setLevel(logging.ERROR)
    pa.set_cpu_count(int(sys.argv[1]))
    worker = PyIcebergWorker()
    names = [name for name in vars(PyIcebergWorker) if name[0] != "_" and name != "table"]
    serve({name: getattr(worker, name) for name in names})
