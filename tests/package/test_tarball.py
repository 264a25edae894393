import re

from tests.package.conftest import environment_folder
from tests.program import PROJECT

COUNTED = "2\nthere is no table shop.nothing\n"


def test_the_program_does_the_main_job(unpacked, elsewhere):
    printed = elsewhere(f"""
        ln -s {unpacked}/bin/serac linked
        ./linked --version
        ./linked load orders.csv --into shop.orders --partition-by country
        ./linked sql --format csv "
            DELETE FROM shop.orders WHERE id = 1;
            CREATE TABLE shop.orc TBLPROPERTIES ('write.format.default' = 'orc')
                AS SELECT amount, timestamptz '2026-01-01 00:00:00Z' AS at FROM shop.orders;
            SELECT sum(amount) AS total, year(max(\\"at\\")) AS year FROM shop.orc"
    """)
    version = re.search(r"serac VERSION (\S+)", (PROJECT / "CMakeLists.txt").read_text())[1]
    assert printed.startswith(f"serac {version}\n")
    assert printed.endswith("total,year\n400,2026\n")


def test_the_shell_knows_the_systems_terminals(unpacked, elsewhere):
    def start(terminal):
        return elsewhere(f"echo exit | TERM={terminal} script -qc '{unpacked}/bin/serac sql' log")

    assert "dumb terminal" in start("no-such-terminal")
    assert "dumb terminal" not in start("xterm")


def test_it_holds_headers_licences_and_completions(unpacked):
    headers = {path.name for path in (unpacked / "include/serac").iterdir()}
    assert headers == {path.name for path in (PROJECT / "include/serac").iterdir()}
    licences = unpacked / "share/licenses"
    listed = [line.split()[0] for line in (licences / "THIRD-PARTY.txt").read_text().splitlines()]
    assert {"libarrow", "libduckdb", "openssl", "librdkafka"} <= set(listed)
    assert {"serac", *listed} - {one.parent.name for one in licences.glob("*/*")} == {"libsqlite"}
    for script in ("bash-completion/*/serac", "zsh/*/_serac", "fish/*/serac.fish"):
        assert "partition-by" in next((unpacked / "share").glob(script)).read_text()


def test_no_file_looks_for_anything_in_the_build_environment(unpacked):
    folder = environment_folder().encode()
    files = [path for path in unpacked.rglob("*") if path.is_file()]
    assert len(files) > 100
    assert not [path for path in files if folder in path.read_bytes()]


def test_a_project_finds_it_and_builds_with_the_systems_compiler(unpacked, elsewhere, outside):
    printed = elsewhere(f"""
        cmake -S outside -B built -DCMAKE_PREFIX_PATH={unpacked} >&2
        cmake --build built --parallel 2 >&2
        {unpacked}/bin/serac load orders.csv --into shop.orders >&2
        built/count
        built/query
    """)
    assert printed == COUNTED + "ids\n6\n"
    core, everything = (elsewhere(f"ldd built/{name}") for name in ("count", "query"))
    assert "libserac.so" in core and "duckdb" in everything and "rdkafka" in everything
    assert not re.search("duckdb|kafka|serac_server", core)
