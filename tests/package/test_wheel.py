import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.program import PROJECT

JOB = """
orders = pyarrow.csv.read_csv("orders.csv")
catalog = serac.load_catalog()
catalog.create_namespace("shop")
table = catalog.create_table("shop.orders", orders, partition_spec="country")
for rows in orders, polars.from_arrow(orders), orders.to_pandas(), duckdb.from_arrow(orders):
    table.append(rows)
table.delete("id = 1")
scan = table.scan(selected_fields=["amount"])
print(sum(scan.to_arrow()["amount"].to_pylist()), scan.to_polars()["amount"].sum(),
      scan.to_pandas()["amount"].sum(), *duckdb.sql("SELECT sum(amount) FROM scan").fetchone(),
      catalog.sql("SELECT sum(amount)::bigint FROM shop.orders").to_polars().item())
print(serac.__file__)
"""
OTHERS = "duckdb, pandas, polars, pyarrow.csv, pyarrow.parquet, pyarrow.fs, ssl"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment with nothing but the wheel."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    (wheel,) = PROJECT.glob("dist/serac-*-cp312-abi3-*.whl")
    subprocess.run([folder / "bin/pip", "install", "--quiet", "--no-index", wheel], check=True)
    return folder


def test_it_needs_no_other_package(installed, elsewhere):
    script = """
import importlib.util, serac
catalog = serac.load_catalog()
catalog.sql("CREATE NAMESPACE shop; CREATE TABLE shop.orders AS FROM 'orders.csv'")
table = catalog.load_table("shop.orders")
table.append(table.scan("country = 'DE'"))
print(table.scan().count(), importlib.util.find_spec("pyarrow"))
"""
    assert elsewhere(f"{installed}/bin/python -c {shlex.quote(script)}") == "5 None\n"


@pytest.mark.parametrize("imports", [f"serac, sqlite3, {OTHERS}", f"pyarrow, {OTHERS}, serac"])
def test_it_works_beside_other_wheels(installed, elsewhere, imports):
    script = (
        f"import sys; sys.path.append({sysconfig.get_path('purelib')!r})\nimport {imports}{JOB}"
    )
    totals, module = elsewhere(f"{installed}/bin/python -c {shlex.quote(script)}").splitlines()
    assert totals.split() == ["1600"] * 5
    assert Path(module).is_relative_to(installed)


def test_it_is_typed(installed, tmp_path):
    (tmp_path / "use.py").write_text(
        "import serac\nrows: str = serac.load_catalog().load_table('a.b').scan().count()\n"
    )
    command = [
        sys.executable,
        "-m",
        "mypy",
        f"--python-executable={installed}/bin/python",
        "use.py",
    ]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert 'expression has type "int", variable has type "str"' in printed
    assert "Found 1 error" in printed


def test_it_holds_its_libraries_licences(installed):
    licences = next(installed.glob("lib/*/site-packages/serac/licenses"))
    assert {"serac", "libarrow", "libduckdb", "nanobind"} <= {
        one.name for one in licences.iterdir()
    }
