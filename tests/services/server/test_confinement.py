"""No request makes the server read, write or delete outside its allowed locations."""

import json
import shutil
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog import load_catalog

from tests.conftest import Serac
from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import SCHEMA, Api, appending, changing, setting, view_body

FORBIDDEN = (403, "ForbiddenException")
TABLE = "namespaces/db/tables/t"


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def path_of(location):
    return Path(location.removeprefix("file://"))


@pytest.fixture
def outside(tmp_path, server):
    """A warehouse whose name starts as the served one's. It has db.t, and must not change."""
    folder = tmp_path / "warehouse2"
    Serac(folder).sql("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1::BIGINT AS id")
    (tmp_path / "warehouse/link").symlink_to(folder)
    before = files_in(folder)
    yield folder
    assert files_in(folder) == before


def requests_naming(location, metadata):
    statistics = {"snapshot-id": 1, "statistics-path": location, "file-size-in-bytes": 1}
    yield "namespaces", {"namespace": ["new"], "properties": {"location": location}}
    yield "namespaces/db/properties", {"updates": {"location": location}}
    for more in ({}, {"stage-create": True}):
        yield "namespaces/db/tables", {"name": "u", "schema": SCHEMA, "location": location, **more}
    yield "namespaces/db/views", view_body("u", location=location)
    for key in ("write.data.path", "write.metadata.path"):
        yield "namespaces/db/tables", {"name": "u", "schema": SCHEMA, "properties": {key: location}}
        yield "namespaces/db/views", view_body("u", properties={key: location})
        yield TABLE, setting(**{key: location})
        yield "namespaces/db/views/v", setting(**{key: location})
    for path in (TABLE, "namespaces/db/views/v"):
        yield path, changing({"action": "set-location", "location": location})
    yield TABLE, appending(metadata, location)
    yield (
        TABLE,
        changing({"action": "set-partition-statistics", "partition-statistics": statistics}),
    )
    for path in ("namespaces/db/register", "namespaces/db/register-view"):
        yield path, {"name": "u", "metadata-location": location}


@pytest.mark.parametrize(
    "location",
    [
        "{top}/warehouse2/x",
        "file://{top}/warehouse2/x",
        "file:{top}/warehouse/../warehouse2/x",
        "{top}/warehouse/missing/../../warehouse2/x",
        "{top}/warehouse/link/x",
        "{top}/warehouse/catalog.db",
        "{top}/warehouse//catalog.db-journal",
        "{top}/warehouse/db/x\0/y",
        "warehouse/x",
        "file://warehouse/x",
        "unknown://bucket{top}/warehouse/x",
    ],
)
def test_a_location_outside_is_refused_wherever_it_is_given(api, outside, tmp_path, location):
    metadata = api.create_table("db", "t")
    api.ok("POST", "namespaces/db/views", view_body("v"))
    for path, body in requests_naming(location.format(top=tmp_path), metadata):
        assert api.send("POST", path, body).error == FORBIDDEN, body
    assert api.metadata("db", "t") == metadata


def test_a_table_cannot_have_the_whole_warehouse(api, server):
    body = {"name": "t", "schema": SCHEMA, "location": f"{server.warehouse}/"}
    assert api.send("POST", "namespaces/db/tables", body).error == FORBIDDEN


@pytest.mark.parametrize("name", ["..", ".", "../../warehouse2/db/t", "/etc", "..\\.."])
def test_a_name_is_one_folder(api, outside, tmp_path, name):
    folder = path_of(api.create_table("db", name)["location"])
    assert folder.resolve().parent == tmp_path / "warehouse/db"
    api.ok("DELETE", f"namespaces/db/tables/{quote(name, safe='')}?purgeRequested=true")
    assert not files_in(folder)


def test_registered_metadata_must_lie_inside_too(api, outside, tmp_path):
    copy = shutil.copy(max((outside / "db/t/metadata").glob("*.json")), tmp_path / "warehouse")
    body = {"name": "t", "metadata-location": copy}
    assert api.send("POST", "namespaces/db/register", body).error == FORBIDDEN

    moved = json.loads(Path(copy).read_text()) | {"location": f"{tmp_path}/warehouse/db/t"}
    Path(copy).write_text(json.dumps(moved))
    assert api.send("POST", "namespaces/db/register", body).error == FORBIDDEN

    # With its manifest list inside too, only that still leads outside.
    [snapshot] = moved["snapshots"]
    listed = path_of(snapshot["manifest-list"])
    snapshot["manifest-list"] = shutil.copy(listed, tmp_path / "warehouse")
    Path(copy).write_text(json.dumps(moved))
    api.ok("POST", "namespaces/db/register", body)
    for request in [("POST", f"{TABLE}/plan", {}), ("DELETE", f"{TABLE}?purgeRequested=true")]:
        answer = api.send(*request)
        assert answer.status >= 400
        assert "not inside an allowed location" in answer.text
    assert "not inside an allowed location" in api.send("GET", "/?namespace=db&table=t").text


def test_a_purge_spares_the_files_of_others(api, server, outside, tmp_path):
    catalog = load_catalog("rest", **server.properties())
    for name in ("t", "neighbour"):
        api.create_table("db", name)
    own, neighbours = (
        tmp_path / "warehouse/db/t/own.parquet",
        tmp_path / "warehouse/db/neighbour/a.parquet",
    )
    loose = tmp_path / "loose.parquet"
    for file in (own, neighbours, loose):
        pq.write_table(pa.table({"id": [1]}), file)
    (own.parent / "door").symlink_to(tmp_path)
    named = [
        own,
        neighbours,
        loose,
        own.parent / "door/loose.parquet",
        f"{own.parent}/../../../loose.parquet",
    ]
    catalog.load_table("db.t").add_files([str(file) for file in named])
    api.ok("DELETE", f"{TABLE}?purgeRequested=true")
    assert [file.exists() for file in (own, neighbours, loose)] == [False, True, True]
    assert not list((own.parent / "metadata").iterdir())


def test_further_locations_can_be_allowed(minio, tmp_path):
    bucket = minio.new_bucket()
    arguments = ["--allow-location", f"s3://{bucket}/open/", "--allow-location", tmp_path]
    with start_serac_server(None, minio.properties(), arguments) as server:
        api = Api(server.uri)
        api.create_namespace("db", location=f"s3a://{bucket}/open")
        assert api.create_table("db", "t")["location"] == f"s3a://{bucket}/open/t"
        api.create_table("db", "u", location=f"{tmp_path}/u")
        for key in ("open2/t", "open/../t", "open/a\\..\\..\\t", "open"):
            body = {"name": "v", "schema": SCHEMA, "location": f"s3://{bucket}/{key}"}
            assert api.send("POST", "namespaces/db/tables", body).error == FORBIDDEN
    assert minio.client().list_objects_v2(Bucket=bucket)["KeyCount"] == 1
