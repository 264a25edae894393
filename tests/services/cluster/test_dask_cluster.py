"""A Dask scheduler with worker processes, MinIO and `serac serve`. Each job loses a worker."""

import io
import os
import signal
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import serac
import serac.dask
from distributed import Client, LocalCluster, WorkerPlugin
from pyiceberg.catalog.rest import RestCatalog

from tests.services.harness.processes import HOST, fresh_name
from tests.services.harness.serac_server import start_serac_server

ROWS = 40_000
FRAME = pd.DataFrame({"id": range(ROWS), "part": [id % 4 for id in range(ROWS)]})


class DieOnce(WorkerPlugin):
    """Kills the first worker to finish such a task, before the scheduler hears of its result."""

    name = "die-once"

    def __init__(self, prefix, mark):
        self.prefix, self.mark = prefix, mark

    def transition(self, key, start, finish, **_):
        if start == "executing" and finish == "memory" and self.prefix in str(key):
            try:
                Path(self.mark).touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture(scope="module")
def cluster():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host=HOST, dashboard_address=None) as local,
        Client(local) as client,
    ):
        yield client


@pytest.fixture
def kill_a_worker(cluster, tmp_path):
    mark = tmp_path / "killed"
    yield lambda prefix: cluster.register_plugin(DieOnce(prefix, str(mark)))
    cluster.unregister_worker_plugin(DieOnce.name)
    assert mark.exists()


@pytest.fixture(scope="module")
def settings(minio):
    with start_serac_server(f"s3://{minio.new_bucket()}", minio.properties(), token="t") as server:
        yield server.properties() | minio.properties()


@pytest.fixture
def catalog(settings):
    catalog = serac.load_catalog(**settings)
    catalog.create_namespace_if_not_exists("lake")
    return catalog


@pytest.fixture
def table(catalog):
    return catalog.create_table(("lake", fresh_name("t")), FRAME, partition_spec="part")


def read_by_pyiceberg(settings, name):
    rows = RestCatalog("served", **settings).load_table(name).scan().to_pandas()
    return rows[["id", "part"]].astype("int64").sort_values("id", ignore_index=True)


def stored_files(minio, table):
    bucket, _, folder = table.location().removeprefix("s3://").partition("/")
    return minio.client().list_objects_v2(Bucket=bucket, Prefix=f"{folder}/data/")["KeyCount"]


def test_a_write_is_one_commit_with_each_row_once(table, settings, minio, kill_a_worker):
    kill_a_worker("write")
    result = serac.dask.write_table(dd.from_pandas(FRAME, npartitions=8), table)
    assert result.rows_inserted == ROWS and len(table.snapshots()) == 1
    assert read_by_pyiceberg(settings, table.name()).equals(FRAME)
    assert len(table.scan().plan_files()) == 32 < stored_files(minio, table)


def test_a_read_applies_filters_and_deletes(table, kill_a_worker):
    table.set_properties({"write.delete.mode": "merge-on-read"}).append(FRAME)
    table.delete("id < 100")
    kill_a_worker("read")
    frame = serac.dask.read_table(table, "part >= 1 and id < 30000", task_bytes=1)
    wanted = FRAME.query("part >= 1 and 100 <= id < 30000")
    assert frame.npartitions == 3
    sums = frame.groupby("part").id.sum().compute()
    assert sums.to_dict() == wanted.groupby("part").id.sum().to_dict()


def test_compaction(table, settings, minio, kill_a_worker):
    for first in range(0, ROWS, ROWS // 5):
        table.append(FRAME[first : first + ROWS // 5])
    kill_a_worker("run")
    result = serac.dask.rewrite_data_files(table, sort_order="id desc", task_bytes=1)
    assert (result.rewritten_files, result.added_files) == (20, 4)
    assert read_by_pyiceberg(settings, table.name()).equals(FRAME)
    assert stored_files(minio, table) > 24


def test_migration(catalog, settings, minio, kill_a_worker):
    bucket = minio.new_bucket()
    for part, rows in FRAME.groupby("part"):
        file = io.BytesIO()
        pq.write_table(pa.table({"id": rows.id}), file)
        minio.client().put_object(
            Bucket=bucket, Key=f"h/part={part}/0.parquet", Body=file.getvalue()
        )
    kill_a_worker("run")
    result = serac.dask.migrate(catalog, f"s3://{bucket}/h", "lake.moved", deep=True, task_bytes=1)
    assert (result.created_table, result.files, result.rows) == (True, 4, ROWS)
    assert read_by_pyiceberg(settings, "lake.moved").equals(FRAME)
    assert stored_files(minio, catalog.load_table("lake.moved")) > 4
