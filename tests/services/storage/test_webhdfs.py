"""What is particular to HDFS."""

import pytest

from tests.services.harness.hdfs import LISTING_PAGE
from tests.services.harness.java import hadoop_xml
from tests.services.harness.proxy import Answer, Proxy
from tests.services.storage.lakes import REMOVE_ORPHANS, UNCOMPRESSED, always, wide_rows

CLUSTER = "cluster.invalid"
CREATE = "CREATE TABLE db.t AS SELECT 1 AS id"


@pytest.fixture
def kind():
    return "hdfs"


def test_a_large_file_is_appended_to_and_removed_after_a_failure(lake, store, proxy, spark, peer):
    def is_append(request):
        return "op=APPEND" in request.target

    lake.serac.sql(f"CREATE TABLE db.t (id long, s string) TBLPROPERTIES ({UNCOMPRESSED})")
    before = store.sizes()
    insert = f"INSERT INTO db.t {wide_rows(66)}"
    proxy.rule = always(Answer(403), is_append)
    assert "cannot write" in lake.serac.error(insert)
    assert store.sizes() == before

    proxy.rule = None
    assert any(map(is_append, lake.requests(insert)))
    totals = "SELECT count(*), max(s), sum(length(s)) FROM "
    assert lake.serac.tuples(totals + "db.t") == [
        tuple(spark.query(totals + peer.table)[0].values())
    ]


def test_listings_are_paged(lake, store):
    lake.serac.sql(CREATE)
    before = store.sizes()
    for number in range(LISTING_PAGE + 5):
        store.put(f"wh/db/t/data/a+b {number}", b"")
    assert any("startAfter=" in request.target for request in lake.requests(REMOVE_ORPHANS))
    assert store.sizes() == before


def test_the_active_name_node_is_found_in_hadoops_configuration(
    lake, store, tmp_path, deaf_address
):
    standby = Answer(403, body=b'{"RemoteException":{"exception":"StandbyException"}}')
    with Proxy(store.origin, always(standby)) as second:
        nodes = [deaf_address, second.endpoint, store.origin]
        addresses = {
            f"dfs.namenode.http-address.{CLUSTER}.nn{number}": node.removeprefix("http://")
            for number, node in enumerate(nodes)
        }
        (tmp_path / "hdfs-site.xml").write_text(hadoop_xml(addresses))
        (tmp_path / "core-site.xml").write_text(hadoop_xml({"fs.defaultFS": f"hdfs://{CLUSTER}"}))
        environment = {"HADOOP_CONF_DIR": str(tmp_path), "HADOOP_USER_NAME": store.service.user}
        serac = lake.client(environment=environment, storage={})
        roots = [f"hdfs://{CLUSTER}", "hdfs://", "hdfs:", f"webhdfs://{CLUSTER}"]
        for number, root in enumerate(roots):
            location = f"{root}/{store.bucket}/t{number}"
            serac.sql(f"CREATE TABLE db.t{number} LOCATION '{location}' AS SELECT 7 AS id")
            assert serac.tuples(f"SELECT id + 1 FROM db.t{number}") == [(8,)]
        assert second.requests
    assert {key.partition("/")[0] for key in store.sizes()} == {"t0", "t1", "t2", "t3"}


def test_a_webhdfs_location_needs_no_settings(lake, store):
    serac = lake.client({"warehouse": f"{store.service.webhdfs_uri}/{store.bucket}"}, storage={})
    serac.sql(CREATE)
    assert serac.tuples("SELECT id + 1 FROM db.t") == [(2,)]
    assert len(store.sizes()) == 4


def test_permissions_are_those_of_the_user(lake, store):
    assert "Permission denied: user=guest" in lake.client({"hdfs.user": "guest"}).error(CREATE)
    assert store.sizes() == {}
