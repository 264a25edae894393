"""Corners of the specifications that no peer writes, made by editing a table's files."""

import gzip
import json
import struct

import fastavro
import pyarrow as pa
import pyarrow.orc
import pytest

from tests.services.clients import new_client


@pytest.fixture(autouse=True)
def namespace(serac):
    serac.sql("CREATE NAMESPACE db")


def latest(warehouse, name="t"):
    return max(warehouse.glob(f"db/{name}/metadata/*.metadata.json"))


def edit_metadata(file, change):
    metadata = json.loads(file.read_text())
    change(metadata)
    file.write_text(json.dumps(metadata))


def correct_sizes(serac, file):
    for manifest in serac.warehouse.glob("db/t/metadata/*-m*.avro"):
        with manifest.open("rb") as stream:
            reader = fastavro.reader(stream)
            entries = list(reader)
        for entry in entries:
            if entry["data_file"]["file_path"].endswith(file.name):
                entry["data_file"]["file_size_in_bytes"] = file.stat().st_size
        header = {k: v for k, v in reader.metadata.items() if not k.startswith("avro.")}
        with manifest.open("wb") as stream:
            schema = json.loads(reader.metadata["avro.schema"])
            fastavro.writer(stream, schema, entries, metadata=header)


@pytest.mark.parametrize("file_format", ["orc", "avro"])
def test_orc_and_avro_without_ids_are_read_by_name(serac, file_format):
    serac.sql(f"""CREATE TABLE db.t TBLPROPERTIES ('write.format.default' = '{file_format}')
                  AS SELECT 1 AS a, 2 AS b""")
    (file,) = serac.warehouse.glob("db/t/data/*")
    if file_format == "orc":
        pyarrow.orc.write_table(
            pa.table({"b": pa.array([2], "int32"), "a": pa.array([1], "int32")}), file
        )
    else:
        fields = [{"name": name, "type": "int"} for name in "ba"]
        with file.open("wb") as stream:
            fastavro.writer(
                stream, {"type": "record", "name": "r", "fields": fields}, [{"a": 1, "b": 2}]
            )
    correct_sizes(serac, file)
    assert serac.sql("FROM db.t") == [{"a": 1, "b": 2}]


def test_timestamps_in_orc_are_not_answered_from_rounded_bounds(serac, tmp_path):
    (tmp_path / "hive").mkdir()
    times = pa.array([1_000_123, 2_000_456], pa.timestamp("us", "UTC"))
    pyarrow.orc.write_table(pa.table({"t": times}), tmp_path / "hive" / "a.orc")
    assert serac.run("migrate", tmp_path / "hive", "--into", "db.t").returncode == 0
    found = serac.tuples("SELECT epoch_us(min(t)), epoch_us(max(t)) FROM db.t")
    assert found == [(1_000_123, 2_000_456)]


def test_version_1_specs_that_reuse_a_field_id(serac):
    serac.sql("""CREATE TABLE db.t (a int, b string) PARTITIONED BY (a)
                 TBLPROPERTIES ('format-version' = '1'); INSERT INTO db.t VALUES (1, 'x')""")

    def repartition(metadata):
        fields = [{"name": "b", "transform": "identity", "source-id": 2}]
        metadata["partition-specs"].append({"spec-id": 1, "fields": fields})
        metadata |= {"default-spec-id": 1, "partition-spec": fields}

    edit_metadata(latest(serac.warehouse), repartition)
    serac.sql("INSERT INTO db.t VALUES (2, 'y')")
    assert serac.tuples("FROM db.t WHERE a = 1 OR b = 'y' ORDER BY a") == [(1, "x"), (2, "y")]
    assert len(serac.sql("FROM db.t.files")) == 2
    serac.sql("""ALTER TABLE db.t SET TBLPROPERTIES ('format-version' = '2');
                 ALTER TABLE db.t ADD PARTITION FIELD a""")
    fields = json.loads(latest(serac.warehouse).read_text())["partition-specs"][-1]["fields"]
    assert [(field["name"], field["field-id"]) for field in fields] == [("b", 1000), ("a", 1001)]


def test_a_replaced_table_keeps_initial_defaults(serac):
    serac.sql("""CREATE TABLE db.t TBLPROPERTIES ('format-version' = '3') AS SELECT 1 AS id;
                 ALTER TABLE db.t ADD COLUMN c float DEFAULT 0.5; ALTER TABLE db.t CREATE BRANCH k;
                 CREATE OR REPLACE TABLE db.t (id int, c double)""")
    assert serac.tuples("FROM db.t.branch_k") == [(1, 0.5)]


def test_rows_change_after_their_partition_source_is_forgotten(serac):
    serac.sql("""CREATE TABLE db.t (a int, b int) PARTITIONED BY (bucket(2, b));
                 INSERT INTO db.t VALUES (1, 1), (2, 1), (3, 1);
                 ALTER TABLE db.t DROP PARTITION FIELD b_bucket; ALTER TABLE db.t DROP COLUMN b;
                 INSERT INTO db.t VALUES (4);
                 CALL system.expire_snapshots('db.t', TIMESTAMP '2999-01-01 00:00:00', 1)""")
    edit_metadata(latest(serac.warehouse), lambda m: m.update(schemas=m["schemas"][-1:]))
    serac.sql("""ALTER TABLE db.t SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
                 DELETE FROM db.t WHERE a = 1; UPDATE db.t SET a = 5 WHERE a = 2""")
    assert serac.tuples("FROM db.t ORDER BY a") == [(3,), (4,), (5,)]


def test_bare_folders_get_a_scheme(serac, tmp_path):
    serac.sql(f"""CREATE TABLE db.t TBLPROPERTIES ('write.data.path' = '{tmp_path}/d',
                  'write.metadata.path' = '{tmp_path}/m') AS SELECT 1 AS a""")
    query = "SELECT file_path, manifest_list FROM db.t.files, db.t.snapshots"
    ((data, manifests),) = serac.tuples(query)
    assert data.startswith(f"file://{tmp_path}/d/")
    assert manifests.startswith(f"file://{tmp_path}/m/")


def test_metadata_in_several_gzip_members(serac):
    serac.sql("CREATE TABLE db.t AS SELECT 1 AS a")
    file = latest(serac.warehouse)
    file.write_bytes(
        gzip.compress(file.read_bytes()[:100]) + gzip.compress(file.read_bytes()[100:])
    )
    assert serac.tuples("FROM db.t") == [(1,)]


def lz4_frame(content):
    """Of one block that is stored as it is, with the size that Puffin requires."""
    for checksum in range(256):
        header = b"\x04\x22\x4d\x18\x68\x40" + struct.pack("<QB", len(content), checksum)
        frame = header + struct.pack("<I", len(content) | 1 << 31) + content + bytes(4)
        try:
            assert pa.decompress(frame, len(content), "lz4", asbytes=True) == content
            return frame
        except OSError:
            continue
    raise AssertionError("no checksum fits")


def test_a_puffin_footer_in_lz4(serac, tmp_path):
    serac.sql("""CREATE TABLE db.t TBLPROPERTIES ('format-version' = '3',
                 'write.delete.mode' = 'merge-on-read') AS FROM range(2) r(a);
                 DELETE FROM db.t WHERE a = 1""")
    (file,) = serac.warehouse.glob("db/t/data/*.puffin")
    stored = file.read_bytes()
    start = len(stored) - 12 - struct.unpack("<i", stored[-12:-8])[0]
    frame = lz4_frame(stored[start:-12])
    file.write_bytes(stored[:start] + frame + struct.pack("<ii", len(frame), 1) + b"PFA1")
    correct_sizes(serac, file)
    move = f"CALL system.rewrite_table_path('db.t', '{serac.warehouse}', '{tmp_path}/moved')"
    assert serac.sql(move)[0]["rewritten_delete_file_paths_count"] == 1


def test_a_view_has_a_default_catalog(serac, tmp_path):
    program = new_client(
        tmp_path, {"warehouse": str(serac.warehouse)}, other={"warehouse": str(tmp_path / "other")}
    )
    program.sql("""CREATE NAMESPACE other.db;
        CREATE TABLE db.t AS SELECT 'here' AS s; CREATE TABLE other.db.t AS SELECT 'there' AS s;
        CREATE VIEW db.theirs AS SELECT t.s, u.s AS again FROM db.t, t u;
        USE other.db; CREATE VIEW "default".db.ours AS FROM t""")
    (version,) = json.loads(latest(serac.warehouse, "ours").read_text())["versions"]
    assert (version["default-catalog"], version["default-namespace"]) == ("other", ["db"])
    assert program.tuples("FROM db.ours") == [("there",)]
    for catalog, word in ("other", "there"), ("default", "here"), ("spark_catalog", "here"):
        edit_metadata(
            latest(serac.warehouse, "theirs"),
            lambda metadata, name=catalog: metadata["versions"][0].update(
                {"default-catalog": name}
            ),
        )
        assert program.tuples("FROM db.theirs") == [(word, word)]
