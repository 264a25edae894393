"""Tasks and written files, pickled on their way."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import serac
import serac.dask

from tests.python.conftest import COLUMNS, ids_of, orders


def sent(value):
    return pickle.loads(pickle.dumps(value))


def run_twice(tasks):
    """As a scheduler that loses each first result."""
    return [[sent(sent(task).run()) for _ in range(2)][1] for task in tasks]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_tasks_read_what_the_scan_does(catalog, version, file_format):
    properties = {
        "format-version": version,
        "write.format.default": file_format,
        "write.delete.mode": "merge-on-read",
    }
    table = catalog.create_table("shop.t", COLUMNS, None, "bucket(3, id)", properties=properties)
    table.append(orders(*range(30)))
    table.delete("id in (4, 5, 6)")
    table.update_schema().rename_column("amount", "net").commit()
    scan = table.scan("net > 20 and net != 90", ["id", "_pos", "net"])
    tasks, expected = sent(scan.plan_tasks(1)), scan.to_arrow()
    table.delete("true")
    table.update_schema().delete_column("net").commit()
    assert len(tasks) == 3 and len(expected) == 23 and len(scan.plan_tasks()) == 1
    assert pa.concat_tables(task.read().to_arrow() for task in tasks) == expected
    assert pa.concat_tables(task.read("id").to_arrow() for task in tasks) == expected.select(["id"])


def test_other_processes_write_and_one_commits(table, pyiceberg):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        written = list(
            pool.map(table.write_files, [orders(6), orders(7, 8, country="UK"), orders()])
        )
    assert table.refresh().scan().count() == 5
    assert table.commit_files(written).rows_inserted == 3
    assert len(table.snapshots()) == 3
    assert ids_of(pyiceberg.load_table("shop.orders").scan("id > 5")) == [6, 7, 8]


@pytest.mark.parametrize("version", [1, 2])
def test_no_file_is_committed_twice(catalog, version):
    table = catalog.create_table("shop.t", COLUMNS, properties={"format-version": version})
    written = table.write_files(orders(1))
    with pytest.raises(serac.InvalidError, match="twice"):
        table.commit_files([written, sent(written)])
    with pytest.raises(serac.AlreadyExistsError), table.transaction() as slower:
        slower.commit_files([written])
        catalog.load_table("shop.t").commit_files([written])
    table.append(orders(2))
    table.maintenance.rewrite_data_files(options={"rewrite-all": True})
    with pytest.raises(serac.AlreadyExistsError, match="already"):
        table.commit_files([written])
    assert ids_of(table.refresh().scan()) == [1, 2] and table.maintenance.verify() == []


def test_a_transactions_table_stays_in_its_process(table):
    frame = dd.from_pandas(pd.DataFrame({"id": [6]}))
    with table.transaction() as transaction:
        for send in sent, lambda staged: serac.dask.write_table(frame, staged):
            with pytest.raises(serac.InvalidError, match="open transaction"):
                send(transaction)


def test_dask_writes_for_the_columns_that_its_caller_saw(catalog, table):
    with catalog.load_table("shop.orders").update_schema() as update:
        update.rename_column("amount", "old").add_column("amount", "double")
    with pytest.raises(serac.ConflictError, match="columns"):
        serac.dask.write_table(dd.from_pandas(orders(6).to_pandas()), table)


@pytest.mark.parametrize(
    "settings",
    [{}, {"name": "x", "warehouse": "here"}, {"uri": "sqlite:///a.db", "warehouse": "here"}],
)
def test_a_pickle_works_in_another_folder(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    catalog = serac.load_catalog(**settings)
    catalog.sql("CREATE NAMESPACE a; CREATE TABLE a.t AS SELECT 1 AS id")
    monkeypatch.chdir(tmp_path.parent)
    assert ids_of(sent(catalog).load_table("a.t").scan()) == [1]
    assert str(tmp_path) in sent(catalog).create_table("a.u", "id int").location()


def test_files_must_still_suit_the_table(catalog, table):
    written = table.write_files(orders(6))
    with pytest.raises(serac.InvalidError, match="another table"):
        catalog.create_table("shop.other", COLUMNS).commit_files([written])
    table.update_spec().remove_field("country").commit()
    table.update_schema().add_column("note", "string").commit()
    table.commit_files([written, table.write_files(orders(7))])
    assert ids_of(table.scan("country = 'DE'")) == [1, 2, 3, 6, 7]


@pytest.mark.parametrize(("mode", "ids"), [("overwrite", [9]), ("overwrite_partitions", [4, 5, 9])])
def test_written_files_replace_rows(table, mode, ids):
    table.commit_files([table.write_files(orders(9))], mode)
    assert ids_of(table.scan()) == ids


def test_workers_compact_while_rows_are_deleted(catalog, pyiceberg):
    properties = {"format-version": 3, "write.delete.mode": "merge-on-read"}
    table = catalog.create_table("shop.t", COLUMNS, None, "country", "id desc", properties)
    for id in range(12):
        table.append(orders(id, id + 100, country=f"c{id % 2}"))
    table.delete("id = 3")
    lineage = table.scan("id != 4", ["id", "_row_id"]).to_arrow().sort_by("id")

    def run(tasks):
        assert len(tasks) == 2
        catalog.load_table("shop.t").delete("id = 4")
        return run_twice(tasks)

    result = table.maintenance.rewrite_data_files(workers=serac.Workers(run, task_bytes=1))
    assert (result.rewritten_files, result.added_files) == (12, 2)
    assert table.scan(selected_fields=["id", "_row_id"]).to_arrow().sort_by("id") == lineage
    assert ids_of(pyiceberg.load_table("shop.t").scan()) == lineage["id"].to_pylist()


@pytest.mark.parametrize(
    ("error", "run"),
    [
        (serac.InvalidError, lambda tasks: run_twice(tasks)[:1]),
        (serac.InvalidError, lambda tasks: run_twice([tasks[0], tasks[0]])),
        (serac.InvalidError, lambda tasks: run_twice(tasks[::-1])),
        (TypeError, lambda tasks: [None, None]),
        (ZeroDivisionError, lambda tasks: 1 / 0),
    ],
)
def test_wrong_results_commit_nothing(table, error, run):
    with pytest.raises(error):
        table.maintenance.rewrite_data_files(
            options={"rewrite-all": True}, workers=serac.Workers(run, 1)
        )
    assert len(table.refresh().snapshots()) == 2


def test_workers_migrate_text_and_parquet(catalog, pyiceberg, tmp_path):
    for country, ids in ("DE", (1, 2)), ("DE", (3,)):
        pq.write_to_dataset(orders(*ids, country=country), tmp_path / "hive", ["country"])
    (tmp_path / "hive/country=FR").mkdir()
    (tmp_path / "hive/country=FR/000000_0").write_text("4\n")
    (tmp_path / "hive/country=FR/000001_0").write_text("5,50\n6,\\N\n")
    options = {"columns": "id long, amount double", "serde": {"field.delim": ","}, "deep": True}
    workers = serac.Workers(run_twice, task_bytes=1)

    def migrate():
        return catalog.migrate(
            tmp_path / "hive", "shop.t", rewrite=True, workers=workers, **options
        )

    assert migrate().partitions == [
        serac.MigratedPartition("country=DE", 2, 3),
        serac.MigratedPartition("country=FR", 2, 3),
    ]
    assert migrate().files_taken_before == 4
    assert ids_of(pyiceberg.load_table("shop.t").scan("country = 'FR'")) == [4, 5, 6]


@pytest.mark.parametrize(
    "properties",
    [
        {"encryption.key-id": "k"},
        {"serac.encryption.key-id": "k", "serac.encryption.columns": "country"},
    ],
)
def test_workers_keep_a_table_encrypted(tmp_path, properties):
    (tmp_path / "keys").write_text(f"k {'A' * 43}=\n")
    settings = {"warehouse": tmp_path / "w", "encryption.keyfile": tmp_path / "keys"}
    catalog = serac.load_catalog(**settings)
    catalog.create_namespace("shop")
    plain = {"format-version": 3, "write.parquet.compression-codec": "uncompressed"}
    table = catalog.create_table("shop.t", COLUMNS, properties=properties | plain)
    table.commit_files(sent(table).write_files(orders(id, country="a secret")) for id in range(5))
    assert table.maintenance.rewrite_data_files(workers=serac.Workers(run_twice)).added_files == 1
    (task,) = sent(table.scan("country = 'a secret'").plan_tasks())
    assert ids_of(task.read()) == [0, 1, 2, 3, 4]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if b"a secret" in path.read_bytes()]


def test_dask_reads_only_the_files_and_columns_that_it_needs(table, monkeypatch):
    asked = []
    read = serac.ScanTask.read
    monkeypatch.setattr(
        serac.ScanTask, "read", lambda task, *given: asked.append(given[0]) or read(task, *given)
    )
    assert serac.dask.read_table(table, task_bytes=1).npartitions == 2
    frame = serac.dask.read_table(table, "country = 'FR' and id > 4", task_bytes=1)
    assert (frame.amount.sum().compute(), asked) == (50, [["amount"]])
    assert len(frame) == 1 and frame.compute().dtypes.equals(frame.dtypes)
    assert list(serac.dask.read_table(table, "id > 9", ["amount"]).compute()) == ["amount"]


def test_a_dask_write_that_fails_commits_nothing(table):
    frame = dd.from_pandas(pd.DataFrame({"id": pd.array([6, 7, None], "Int64")}), npartitions=3)
    with pytest.raises(serac.InvalidError, match="required"):
        serac.dask.write_table(frame, table, "overwrite")
    assert table.refresh().scan().count() == 5
