"""The Python package, as build/python has it."""

import os
import subprocess
import sys

import pyarrow as pa
import pytest
import serac
from pyiceberg.catalog.sql import SqlCatalog

from tests.program import PROJECT

COLUMNS = "id long not null, country string, amount double"


def orders(*ids, country="DE"):
    columns = {"id": ids, "country": [country] * len(ids), "amount": [id * 10.0 for id in ids]}
    return pa.table(columns, pa.schema({"id": "int64", "country": "string", "amount": "double"}))


def ids_of(rows):
    return sorted(rows.to_arrow()["id"].to_pylist())


def start_python(script, folder):
    environment = os.environ | {"PYTHONPATH": str(PROJECT / "build/python")}
    return subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


@pytest.fixture
def catalog(tmp_path):
    catalog = serac.load_catalog(warehouse=tmp_path / "warehouse")
    catalog.create_namespace("shop")
    return catalog


@pytest.fixture
def pyiceberg(catalog, tmp_path):
    """The same catalog."""
    warehouse = tmp_path / "warehouse"
    return SqlCatalog(
        "default", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=warehouse.as_uri()
    )


@pytest.fixture
def table(catalog):
    """Orders 1 to 3 from Germany, then 4 and 5 from France."""
    table = catalog.create_table("shop.orders", COLUMNS, partition_spec="country")
    table.append(orders(1, 2, 3))
    table.append(orders(4, 5, country="FR"))
    return table
