"""Iceberg's own tests of a REST catalog. docs/compatibility.md lists those that are skipped."""

import re

from tests.program import PROJECT
from tests.services.harness.serac_server import start_serac_server

SWITCHES = {
    "rck.supports-nested-namespaces": "true",
    "rck.supports-names-with-slashes": "true",
    "rck.supports-variant": "true",
    "rck.unique-table-locations": "true",
}


def test_the_kit_passes(compatibility_kit, database, tmp_path, monkeypatch):
    # The kit puts some views in the JVM's temporary folder.
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-Djava.io.tmpdir={elsewhere}")
    arguments = ["--allow-location", elsewhere]
    with start_serac_server(tmp_path / "warehouse", database, arguments, token="kit") as server:
        properties = SWITCHES | {"credential": "serac:kit", "rest-page-size": "2"}
        results = compatibility_kit(server.uri, properties, location=f"file:{elsewhere}")

    assert not [f"{one.name}: {one.trace}" for one in results if one.outcome == "failed"]
    skipped = {one.name.partition(".")[2] for one in results if one.outcome == "skipped"}
    page = (PROJECT / "docs/compatibility.md").read_text()
    section = page.split("## The REST Compatibility Kit")[1]
    assert skipped == set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\| `.*?\|", section, re.M))))
    assert f"{len(results) - len(skipped)} tests pass" in section
