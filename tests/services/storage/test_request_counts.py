"""What statements cost in requests. Each runs in a new process, with nothing cached."""

import time

import pytest

from tests.services.storage.lakes import UNCOMPRESSED, is_data
from tests.services.storage.stores import OBJECT_STORES

# The metadata file, the manifest list and one manifest.
PLAN = 3
GROUPS = 8
GROUP_ROWS = 50_000


def most_at_once(lake, sql, matches):
    """Of the requests that match, the most that were waiting together."""
    delay = 0.15
    times = []
    lake.proxy.delay = delay
    lake.proxy.rule = lambda request: times.append(time.monotonic()) if matches(request) else None
    lake.serac.sql(sql, "--conf", "serac.threads=1")
    return max(sum(start <= other < start + delay for other in times) for start in times)


@pytest.fixture
def large(lake):
    """One file of 32 MB, in which each row group has two strings of 1.8 MB."""
    lake.serac.sql(f"""
        CREATE TABLE db.t
          TBLPROPERTIES ({UNCOMPRESSED}, 'write.parquet.row-group-limit' = '{GROUP_ROWS}')
          AS SELECT i AS id, i * 7 AS n, md5(i::varchar) AS a, md5(i || 'b') AS b
          FROM range({GROUPS * GROUP_ROWS}) r(i)""")
    return lake


@pytest.mark.parametrize("kind", OBJECT_STORES)
def test_each_small_file_takes_one_request(lake):
    assert len(lake.requests("CREATE TABLE db.t (id long)")) == 1
    # The metadata is read, and a data file, a manifest, a list and new metadata are written.
    assert len(lake.requests("INSERT INTO db.t FROM range(100)")) == 5
    assert len(lake.requests("SELECT sum(id) FROM db.t")) == PLAN + 1
    assert len(lake.requests("SELECT * FROM db.t WHERE id = -1")) == PLAN


def test_further_commits_of_a_process_read_nothing(lake):
    lake.serac.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    requests = lake.requests("INSERT INTO db.t VALUES (2);" * 3)
    assert [request.method for request in requests].count("GET") == 2
    assert len(requests) == 2 + 3 * 4


@pytest.mark.parametrize("file_format", ["orc", "avro"])
def test_small_files_of_other_formats_take_one_request(lake, file_format):
    lake.serac.sql(f"""
        CREATE TABLE db.t TBLPROPERTIES ('write.format.default' = '{file_format}')
          AS SELECT i AS id, md5(i::varchar) AS s FROM range(30000) r(i)""")
    assert len(lake.requests("SELECT max(s || id) FROM db.t")) == PLAN + 1


def test_ranges_are_merged_and_the_rest_is_left(large):
    reads = list(filter(is_data, large.requests("SELECT sum(id + n) FROM db.t")))
    assert len(reads) == 1 + GROUPS
    assert sum(read.reply_bytes for read in reads) < 8e6

    reads = list(filter(is_data, large.requests("FROM db.t WHERE id = 123456")))
    assert len(reads) <= 3
    assert sum(read.reply_bytes for read in reads) < 5e6

    reads = list(filter(is_data, large.requests("FROM db.t LIMIT 1")))
    assert sum(read.reply_bytes for read in reads) < 16e6

    assert most_at_once(large, "SELECT sum(id + n) FROM db.t", is_data) >= 3


def test_scattered_pages_take_three_requests_after_the_footer(lake):
    columns = ", ".join(f"md5(i || '{name}') AS {name}" for name in "abcdef")
    lake.serac.sql(f"""
        CREATE TABLE db.t TBLPROPERTIES ({UNCOMPRESSED}, 'write.parquet.page-row-limit' = '2000')
          AS SELECT i AS id, {columns} FROM range({GROUP_ROWS}) r(i)""")
    assert sum(map(is_data, lake.requests("FROM db.t WHERE id = 25000"))) == 1 + 3


def test_manifests_and_files_are_fetched_together(lake):
    lake.serac.sql("CREATE TABLE db.t (id long);" + "INSERT INTO db.t FROM range(10);" * 8)
    query = "SELECT sum(id) FROM db.t"
    assert most_at_once(lake, query, lambda request: "-m0.avro" in request.target) >= 4
    assert most_at_once(lake, query, is_data) >= 4


def test_small_files_are_written_together(lake):
    lake.serac.sql("CREATE TABLE db.t (id long) PARTITIONED BY (id)")
    assert most_at_once(lake, "INSERT INTO db.t FROM range(16)", is_data) >= 8


def test_one_io_thread_uses_one_connection(lake, proxy):
    serac = lake.client({"serac.io-threads": "1", "serac.threads": "1"})
    rows = serac.tuples("""
        CREATE TABLE db.t PARTITIONED BY (id) AS SELECT i AS id, i AS n FROM range(5) r(i);
        SELECT sum(n)::long FROM db.t""")
    assert rows[-1] == (10,)
    assert proxy.connections == 1


def test_a_scan_within_little_memory_is_right(large):
    query = "SELECT bit_xor(hash(id, n, a, b)) FROM db.t"
    assert large.client({"serac.memory-limit": "24MiB"}).tuples(query) == large.serac.tuples(query)
