"""Tables in each store, shared with another engine."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.services.harness.processes import http
from tests.services.harness.proxy import Answer
from tests.services.storage.lakes import EXPIRE, REMOVE_ORPHANS, SparkPeer
from tests.services.storage.stores import ALL_STORES, OBJECT_STORES

ALL_ROWS = "FROM db.t ORDER BY ALL"
ODD_VALUES = ["a/b", "a%2Fb", "a b", "a+b", "ü€", "q?x=1&y#z", "<&>;", ".."]
ODD_NAMES = ["a b", "a+b", "a%20b", "100%", "ü€", "q?x=1&y#z", "<&>'\"", "a;b=c", "[~]*"]


@pytest.mark.parametrize("kind", ALL_STORES)
def test_the_life_of_a_table(lake, store, peer):
    serac = lake.serac
    serac.sql("""
        CREATE TABLE db.t (id long, p string) PARTITIONED BY (p) TBLPROPERTIES (
          'write.delete.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read');
        INSERT INTO db.t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, 'b')""")
    assert peer.rows() == [(1, "a"), (2, "a"), (3, "b"), (4, "b")]

    peer.append([(5, "a"), (6, "a"), (7, "c")])
    serac.sql("""
        DELETE FROM db.t WHERE id IN (2, 5);
        MERGE INTO db.t USING (VALUES (3, 'c'), (8, 'a')) s(id, p) ON t.id = s.id
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
    rows = [(1, "a"), (3, "c"), (4, "b"), (6, "a"), (7, "c"), (8, "a")]
    assert serac.tuples(ALL_ROWS) == peer.rows() == rows

    serac.sql(f"""
        CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'));
        CALL system.rewrite_manifests('db.t');
        CALL system.compute_table_stats('db.t');
        {EXPIRE}""")
    live = lake.data_keys()
    assert len(live) == 3
    assert sorted(key for key in store.sizes() if key.endswith(".parquet")) == sorted(live)

    store.put("wh/db/t/data/p=a/stray.parquet", b"stray")
    store.put("wh/db/t2/neighbour.parquet", b"not the table's")
    assert serac.tuples(REMOVE_ORPHANS) == [(f"{store.root}/wh/db/t/data/p=a/stray.parquet",)]
    assert serac.tuples(ALL_ROWS) == peer.rows() == rows
    verified = serac.run("verify", "db.t")
    assert verified.returncode == 0, verified.stdout + verified.stderr

    serac.sql("DROP TABLE db.t PURGE")
    left = [key for key, size in store.sizes().items() if size > 0]
    assert left == ["wh/db/t2/neighbour.parquet"]


@pytest.mark.parametrize("kind", ALL_STORES)
def test_escapes_in_a_path_stay_as_written(lake, store, peer):
    own = list(enumerate(ODD_VALUES))
    lake.serac.sql(f"""
        CREATE TABLE db.t (id long, p string) PARTITIONED BY (p);
        INSERT INTO db.t VALUES {", ".join(map(repr, own))}""")
    assert set(lake.data_keys()) <= set(store.sizes())
    assert {"p=a%2Fb", "p=a%252Fb", "p=a+b"} <= {key.split("/")[-2] for key in lake.data_keys()}
    theirs = list(enumerate(ODD_VALUES, 100))
    peer.append(theirs)
    assert lake.serac.tuples(REMOVE_ORPHANS) == []
    assert lake.serac.tuples(ALL_ROWS) == peer.rows() == own + theirs


@pytest.mark.parametrize("kind", ALL_STORES)
def test_odd_characters_in_keys(lake, store):
    folder = "wh/a b+c%2F&d=ü"
    lake.serac.sql(f"CREATE TABLE db.t LOCATION '{store.root}/{folder}' AS SELECT 1 AS id")
    before = store.sizes()
    assert all(key.startswith(f"{folder}/") for key in before)
    for name in ODD_NAMES:
        store.put(f"{folder}/data/{name}/{name}", b"x")
    removed = [lake.key(location) for (location,) in lake.serac.tuples(REMOVE_ORPHANS)]
    assert removed == sorted(f"{folder}/data/{name}/{name}" for name in ODD_NAMES)
    assert store.sizes() == before
    assert lake.serac.tuples(ALL_ROWS) == [(1,)]


@pytest.mark.parametrize(("kind", "deletions"), [("s3", 2), ("azure", 4)])
def test_listings_are_paged_and_deletions_batched(lake, store, deletions):
    lake.serac.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    before = store.sizes()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.put(f"wh/db/t/data/{n}.bin", b"x"), range(1010)))
    requests = lake.requests(REMOVE_ORPHANS)
    assert store.sizes() == before
    assert sum("prefix=" in request.target for request in requests) == 2
    assert [request.method for request in requests if request.method != "GET"] == [
        "POST"
    ] * deletions


@pytest.mark.parametrize("kind", ["gcs"])
def test_googles_listings_are_paged_and_deletions_batched(lake, store, proxy):
    def with_short_pages(request):
        """The emulator is slow with a thousand objects."""
        target = request.target.replace("maxResults=1000", "maxResults=50")
        return Answer(200, body=http(store.origin + target)) if target != request.target else None

    lake.serac.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    before = store.sizes()
    for number in range(110):
        store.put(f"wh/db/t/data/{number}.bin", b"x")
    proxy.rule = with_short_pages
    requests = lake.requests(REMOVE_ORPHANS)
    assert store.sizes() == before
    assert sum("prefix=" in request.target for request in requests) == 3
    assert [request.method for request in requests if request.method != "GET"] == ["POST"] * 2


@pytest.mark.parametrize("kind", OBJECT_STORES)
def test_a_table_is_read_by_its_folder(lake, store):
    lake.serac.sql("CREATE TABLE db.t AS SELECT 1 AS id; INSERT INTO db.t VALUES (2)")
    scan = f"FROM iceberg_scan('{store.root}/wh/db/t') ORDER BY id"
    assert lake.serac.tuples(scan) == [(1,), (2,)]


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_spark_on_s3_reads_each_format_with_deletion_vectors(lake, store, spark, file_format):
    lake.serac.sql(f"""
        CREATE TABLE db.t TBLPROPERTIES ('write.format.default' = '{file_format}',
          'format-version' = '3', 'write.delete.mode' = 'merge-on-read')
          AS SELECT i AS id, md5(i::varchar) AS s FROM range(50000) r(i);
        DELETE FROM db.t WHERE id % 2 = 1""")
    table = SparkPeer(lake, spark, store.service.properties()).table
    spark.query(f"INSERT INTO {table} VALUES (-1, 'spark')")
    totals = "SELECT count(*), sum(id), max(s) FROM "
    expected = (25001, sum(range(0, 50000, 2)) - 1, "spark")
    assert tuple(spark.query(totals + table)[0].values()) == expected
    assert lake.serac.tuples(totals + "db.t") == [expected]


@pytest.mark.parametrize(("kind", "scheme"), [("s3", "s3a"), ("azure", "abfs"), ("gcs", "gcs")])
def test_orphan_removal_knows_both_spellings_of_a_scheme(lake, store, scheme):
    other = f"{scheme}://{store.root.partition('://')[2]}"
    lake.serac.sql(f"""
        CREATE TABLE db.t LOCATION '{other}/t' AS SELECT 1 AS id;
        ALTER TABLE db.t SET TBLPROPERTIES ('write.data.path' = '{store.root}/t/data');
        INSERT INTO db.t VALUES (2)""")
    paths = lake.serac.tuples("SELECT file_path FROM db.t.files")
    assert {path.partition("/t/")[0] for (path,) in paths} == {other, store.root}
    before = store.sizes()
    store.put("t/data/stray.parquet", b"x")
    assert len(lake.serac.tuples(REMOVE_ORPHANS)) == 1
    assert store.sizes() == before


def test_orphan_removal_stops_at_a_namesake_in_another_bucket(lake, store, minio):
    elsewhere = f"s3://{minio.new_bucket()}/data"
    lake.serac.sql(f"""
        CREATE TABLE db.t TBLPROPERTIES ('write.data.path' = '{elsewhere}') AS SELECT 1 AS id""")
    store.put("wh/db/t/data" + lake.data_keys()[0].removeprefix(elsewhere), b"x")
    before = store.sizes()
    assert "cannot tell" in lake.serac.error(REMOVE_ORPHANS)
    assert store.sizes() == before


def test_a_missing_or_shortened_file_is_named(lake, store):
    lake.serac.sql("CREATE TABLE db.t AS SELECT i AS id FROM range(100) r(i)")
    (key,) = lake.data_keys()
    store.put(key, b"PAR1")
    message = lake.serac.error(ALL_ROWS)
    assert key in message and "has 4 bytes" in message
    store.boto.delete_object(Bucket=store.bucket, Key=key)
    message = lake.serac.error(ALL_ROWS)
    assert key in message and "NoSuchKey" in message
