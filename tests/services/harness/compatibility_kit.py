"""The tests of Iceberg's REST Compatibility Kit, run against any server."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tests.services.harness.java import call
from tests.services.harness.processes import installed, scratch

TIMEOUT_SECONDS = 1200

SWITCHES = {
    # The published kit's, with its documented defaults.
    "rck.requires-namespace-create": True,
    "rck.supports-serverside-retry": True,
    "rck.overrides-requested-location": False,
    "rck.supports-names-with-dot": False,
    "rck.supports-variant": False,
    # The published kit fixes these at the values here.
    "rck.supports-namespace-properties": True,
    "rck.supports-nested-namespaces": False,
    "rck.supports-empty-namespace": False,
    "rck.supports-names-with-slashes": False,
    "rck.unique-table-locations": False,
}

# What the tests of catalog-wide defaults and overrides expect of the client.
EXPECTED_PROPERTIES = {
    **{f"table-default.default-key{n}": f"catalog-default-key{n}" for n in (1, 2)},
    "table-default.override-key3": "catalog-default-key3",
    **{f"table-override.override-key{n}": f"catalog-override-key{n}" for n in (3, 4)},
    **{f"view-default.key{n}": f"catalog-default-key{n}" for n in (1, 2, 3)},
    **{f"view-override.key{n}": f"catalog-override-key{n}" for n in (3, 4)},
}


@dataclass(frozen=True)
class KitResult:
    name: str  # such as Tables.testCreateNamespace, or Views.basicCreateView; #2 marks a variant
    outcome: Literal["passed", "failed", "skipped"]
    reason: str
    trace: str = field(repr=False)


def run_compatibility_kit(
    uri: str,
    properties: Mapping[str, str] | None = None,
    *,
    location: str | None = None,
    only: str = "",
) -> list[KitResult]:
    """Runs the tests whose names contain the regular expression `only`.

    `properties` hold Java's client's and any of SWITCHES. Tests that choose a table's or a view's
    place put it under `location`, by default a temporary folder. After each test, every namespace
    that was not there at the start is dropped.
    """
    given = dict(properties or {})
    switches = {name: given.pop(name, str(on)).lower() == "true" for name, on in SWITCHES.items()}
    if unknown := [name for name in given if name.startswith("rck.")]:
        raise ValueError(f"no such switches: {unknown}")
    with scratch("kit-tables") as folder:
        settings = {
            "client": EXPECTED_PROPERTIES | given | {"uri": uri},
            "switches": switches,
            "location": location or f"file:{folder}",
            "only": only,
        }
        results = call("CompatibilityKit", str(installed("jars/rest/*")), settings, TIMEOUT_SECONDS)
    return [KitResult(**result) for result in results]
