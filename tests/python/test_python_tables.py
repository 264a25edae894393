from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import serac
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import DecimalType, ListType

from tests.python.conftest import COLUMNS, ids_of, orders


def pyiceberg_script(catalog, name):
    """What a PyIceberg user writes."""
    catalog.create_namespace_if_not_exists("shop")
    table = catalog.create_table(name, orders().schema, properties={"owner": "sales"})
    table.append(orders(1, 2, 3), snapshot_properties={"job": "first"})
    first = table.current_snapshot().snapshot_id
    with table.update_spec() as spec:
        spec.add_identity("country")
    with table.transaction() as transaction:
        transaction.append(orders(4, 5, country="FR"))
        transaction.set_properties(stage="two")
    table.delete("id == 2")
    table.overwrite(orders(6, country="FR"), overwrite_filter="country = 'FR' and id > 4")
    upserted = table.upsert(orders(3, 7, country="UK"), join_cols=["id"])
    with table.update_schema() as update:
        update.add_column("tax", DecimalType(9, 2), "in euros")
        update.rename_column("amount", "net")
    table.manage_snapshots().create_tag(first, "start").create_branch(first, "side").commit()
    scan = table.scan(row_filter="net >= 30", selected_fields=("id", "country", "tax"))
    return [
        (upserted.rows_updated, upserted.rows_inserted),
        scan.to_arrow().sort_by("id").to_pylist(),
        sorted(table.scan(snapshot_id=first).to_pandas()["amount"]),
        (len(table.scan(limit=2).to_arrow()), table.scan().count()),
        (sorted(table.refs()), table.schema().column_names, table.schema().find_field("tax").doc),
        (table.properties["stage"], table.snapshots()[0].summary["job"]),
        sorted(table.inspect.refs()["name"].to_pylist()),
        (catalog.list_namespaces(), catalog.table_exists(name), table.name()[0]),
    ]


def test_one_script_gives_the_same_on_pyiceberg(catalog, pyiceberg):
    assert pyiceberg_script(catalog, "shop.ours") == pyiceberg_script(pyiceberg, "shop.theirs")
    for name in ("shop.ours", "shop.theirs"):
        assert ids_of(catalog.load_table(name).scan()) == [1, 3, 4, 6, 7]
        assert ids_of(pyiceberg.load_table(name).scan()) == [1, 3, 4, 6, 7]


def test_names_in_tuples_are_taken_as_they_are(catalog):
    name = ("shop", 'a "b".c')
    assert catalog.create_table(name, "id long").name() == name
    assert catalog.list_tables("shop") == [name]
    assert catalog.rename_table(name, "shop.plain").name() == ("shop", "plain")
    location = catalog.create_table_if_not_exists("shop.plain", "other int").metadata_location
    catalog.drop_table("shop.plain")
    assert not catalog.table_exists("shop.plain")
    assert catalog.register_table("shop.again", location).schema().column_names == ["id"]


def test_namespaces(catalog):
    catalog.create_namespace(("shop", "eu"), {"a": 1, "b": True})
    catalog.update_namespace_properties("shop.eu", removals={"a"}, updates={"c": "x"})
    assert catalog.load_namespace_properties("shop.eu") == {"b": "true", "c": "x"}
    assert catalog.list_namespaces("shop") == [("shop", "eu")]
    catalog.drop_namespace("shop.eu")
    assert not catalog.namespace_exists("shop.eu")


def test_a_scan_stays_at_its_snapshot(table):
    first = table.snapshots()[0]
    scan = table.scan("id > 1")
    table.delete("true")
    assert ids_of(scan) == ids_of(scan) == [2, 3, 4, 5]
    assert scan.filter("id < 3 or id = 1").select("id").to_arrow().to_pylist() == [{"id": 2}]
    assert [file.rows for file in scan.filter("country = 'FR'").plan_files()] == [2]
    second = table.snapshots()[1]
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=second.timestamp_ms)
    assert ids_of(table.scan(as_of=moment)) == [1, 2, 3, 4, 5]
    assert ids_of(table.scan(appended_after=first.snapshot_id)) == [4, 5]


def test_changes_report_what_they_did(table):
    assert table.update("id = 1", {"amount": 0.5, "country": "it's"}).rows_updated == 1
    result = table.dynamic_partition_overwrite(orders(9, country="FR"))
    assert result == serac.WriteResult(1, 0, 2, ["country=FR"])
    changes = table.changelog(table.snapshots()[1].snapshot_id, pair_updates=True, key="id")
    kinds = changes.to_arrow().select(["id", "_change_type"]).to_pylist()
    assert sorted(tuple(row.values()) for row in kinds) == [
        (1, "UPDATE_AFTER"), (1, "UPDATE_BEFORE"), (4, "DELETE"), (5, "DELETE"), (9, "INSERT"),
    ]  # fmt: skip


@pytest.mark.parametrize("change", ["delete", "overwrite"])
def test_an_empty_filter_changes_nothing(table, change):
    arguments = [""] if change == "delete" else [orders(9), ""]
    with pytest.raises(serac.InvalidError, match="the filter is empty"):
        getattr(table, change)(*arguments)


def test_a_transaction_is_all_or_nothing(catalog, table, tmp_path):
    files = set(tmp_path.rglob("*.parquet"))
    with pytest.raises(KeyError), catalog.transaction() as transaction:
        transaction.create_table("shop.new", COLUMNS).append(orders(8))
        transaction.load_table("shop.orders").append(orders(9))
        raise KeyError
    assert not catalog.table_exists("shop.new") and set(tmp_path.rglob("*.parquet")) == files

    with catalog.transaction() as transaction:
        old = transaction.load_table("shop.orders")
        transaction.create_table("shop.new", old.schema()).append(old.scan("id < 3"))
        old.delete("id < 3")
        assert table.refresh().scan().count() == 5
    assert ids_of(table.refresh().scan()) == [3, 4, 5]
    assert ids_of(catalog.load_table("shop.new").scan()) == [1, 2]


def test_a_transaction_that_loses_a_race_is_a_conflict(catalog, table):
    with pytest.raises(serac.ConflictError), table.transaction() as transaction:
        transaction.update("id = 1", {"amount": 1})
        catalog.load_table("shop.orders").delete("id = 1")
    assert ids_of(table.refresh().scan()) == [2, 3, 4, 5]


@pytest.mark.parametrize(
    "replace",
    [
        lambda table, rows: table.overwrite(rows),
        lambda table, rows: table.dynamic_partition_overwrite(rows),
        lambda table, rows: table.commit_files([table.write_files(rows)], "overwrite"),
    ],
)
def test_an_overwrite_never_takes_rows_that_its_handle_has_not_seen(catalog, table, replace):
    catalog.load_table("shop.orders").append(orders(99))
    with pytest.raises(serac.ConflictError):
        replace(table, orders(6))
    table.overwrite(orders(7, country="FR"), "country = 'FR'")
    assert ids_of(table.scan()) == [1, 2, 3, 7, 99]
    replace(table, orders(6))
    assert ids_of(table.scan("country = 'DE'")) == [6]


def test_a_stale_handle_leaves_a_new_table_of_its_name_alone(catalog, table):
    catalog.drop_table("shop.orders")
    catalog.create_table("shop.orders", COLUMNS, partition_spec="country")
    with pytest.raises(serac.SeracError):
        table.overwrite(orders(6))
    assert catalog.load_table("shop.orders").snapshots() == []


def test_a_scan_in_a_transaction_stays_where_it_was_made(catalog, table):
    with catalog.transaction() as transaction:
        current = transaction.load_table("shop.orders")
        old = current.scan("id < 3")
        current.delete("id < 3")
        transaction.create_table("shop.archive", COLUMNS).append(old)
    assert ids_of(catalog.load_table("shop.archive").scan()) == [1, 2]


def test_columns_and_partitioning_change(table, pyiceberg):
    wider = pa.schema({"ID": pa.int32(), "n": pa.int32(), "place": pa.struct({"x": pa.float32()})})
    table.update_schema().union_by_name(wider).commit()
    with table.update_schema() as update:
        update.union_by_name("n long, place struct<x: double, y: double>")
        update.add_column(("place", "a.b"), "string").move_first("n").delete_column("amount")
    assert repr(table.schema()) == (
        'Schema(n long, id long, country string, place struct<x: double, y: double, "a.b": string>)'
    )
    table.update_schema().move_before("place.y", "place.x").move_after("id", "country").commit()
    assert "country string, id long, place struct<y: double, x: double" in repr(table.schema())
    with pytest.raises(TypeError, match="as text"):
        table.update_schema().add_column("tags", ListType(1, DecimalType(9, 2)))
    with pytest.raises(serac.InvalidError, match="country"):
        table.update_schema().add_column("kept_out", "int").union_by_name("country int").commit()
    table.update_spec().add_field("id", BucketTransform(4), "shard").remove_field(
        "country"
    ).commit()
    assert table.set_sort_order("id desc").sort_order().lower().startswith("id desc")
    theirs = pyiceberg.load_table("shop.orders")
    assert theirs.schema().column_names[:2] == ["n", "country"]
    assert [(field.name, str(field.transform)) for field in theirs.spec().fields] == [
        ("shard", "bucket[4]")
    ]


def test_refs_change_together(table):
    first, second = (snapshot.snapshot_id for snapshot in table.snapshots())
    with pytest.raises(serac.NotFoundError):
        table.manage_snapshots().create_tag(first, "kept_out").remove_branch("nothing").commit()
    table.manage_snapshots().create_branch(second, "audit", min_snapshots_to_keep=3).commit()
    table.append(orders(6), branch="audit")
    assert (table.scan().count(), table.scan().use_ref("audit").count()) == (5, 6)
    table.manage_snapshots().fast_forward("main", "audit").remove_branch("audit").commit()
    assert (list(table.refs()), table.scan().count()) == (["main"], 6)
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    assert ids_of(table.scan()) == [1, 2, 3]


def test_maintenance(table, tmp_path):
    table.set_properties({"history.expire.max-snapshot-age-ms": 1})
    for id in range(6, 11):
        table.append(orders(id))
    assert "data-files" in {finding.kind for finding in table.maintenance.run(dry_run=True)}
    compacted = table.maintenance.rewrite_data_files("country = 'DE'")
    assert (compacted.rewritten_files, compacted.added_files) == (6, 1)
    second = table.snapshots()[1].snapshot_id
    assert table.maintenance.expire_snapshots().by_id(second).commit().snapshots == 1
    expired = table.maintenance.expire_snapshots().older_than(datetime(2999, 1, 1)).commit()
    assert (expired.snapshots, expired.data_files) == (6, 6)
    assert table.maintenance.remove_orphan_files(dry_run=True) == []
    assert table.maintenance.verify(deep=True) == [] and table.scan().count() == 10
    lost = next(tmp_path.rglob("country=FR/*.parquet"))
    lost.unlink()
    assert [problem.location for problem in table.maintenance.verify()] == [f"file://{lost}"]


def test_migration(catalog, table, tmp_path):
    pq.write_to_dataset(orders(7, 8, country="UK"), tmp_path / "hive", ["country"])
    result = catalog.migrate(tmp_path / "hive", "shop.copy", rewrite=True, deep=True)
    assert result.partitions == [serac.MigratedPartition("country=UK", 1, 2)]
    copy = catalog.load_table("shop.copy")
    assert copy.add_folder(tmp_path / "hive").files_taken_before == 1
    assert copy.add_folder(tmp_path / "hive", again=True).rows == 2


def test_sql(catalog, table, caplog):
    caplog.set_level("INFO")
    catalog.sql(
        "INSERT INTO shop.orders VALUES (6, 'FR', 1); CREATE VIEW shop.v AS FROM shop.orders"
    )
    assert "Inserted 1 row" in caplog.text and catalog.list_views("shop") == [("shop", "v")]
    first, second = (catalog.sql(f"FROM shop.v WHERE id > {id}") for id in (4, 5))
    assert (ids_of(first), ids_of(second)) == ([5, 6], [6])
    with pytest.raises(serac.InvalidError, match="BEGIN has no COMMIT"):
        catalog.sql("BEGIN; DELETE FROM shop.orders")
    session = catalog.session()
    session.sql("BEGIN; DELETE FROM shop.orders WHERE id > 1")
    assert session.in_transaction and table.refresh().scan().count() == 6
    stale = session.sql("FROM shop.orders")
    session.sql("COMMIT")
    assert table.refresh().scan().count() == 1
    with pytest.raises(serac.InvalidError, match="moved on"):
        stale.to_arrow()


def test_a_table_without_a_catalog_is_read_only(table):
    opened = serac.open_table(table.metadata_location)
    assert ids_of(opened.scan()) == [1, 2, 3, 4, 5]
    for change in (opened.append, opened.write_files, lambda _: opened.transaction()):
        with pytest.raises(serac.InvalidError, match="read-only"):
            change(orders(6))


@pytest.mark.parametrize(
    ("error", "message", "action"),
    [
        (serac.NotFoundError, "shop.nothing", lambda c, t: c.load_table("shop.nothing")),
        (serac.AlreadyExistsError, "shop.orders", lambda c, t: c.create_table(t.name(), "a int")),
        (serac.InvalidError, "filter on 'id'", lambda c, t: t.scan("id = 'x'")),
        (serac.InvalidError, "required", lambda c, t: t.append(pa.table({"id": [None, 1]}))),
        (serac.InvalidError, "SELEKT", lambda c, t: c.sql("SELEKT 1")),
        (
            serac.UnsupportedError,
            "column 'd'.*duration",
            lambda c, t: c.create_table("shop.d", pa.schema({"d": pa.duration("s")})),
        ),
        (TypeError, "not as list", lambda c, t: t.append([{"id": 1}])),
        (TypeError, "limit cannot be '5'", lambda c, t: t.scan(limit="5")),
        (TypeError, "not builtins.NoneType", lambda c, t: t.delete(None)),
    ],
)
def test_errors_name_their_cause(catalog, table, error, message, action):
    with pytest.raises(error, match=message):
        action(catalog, table)
    assert len(table.refresh().snapshots()) == 2
