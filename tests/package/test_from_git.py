import re
import sys

from tests.program import PROGRAM


def test_fetch_content_builds_only_the_core(git_url, in_build_environment, outside, tmp_path):
    printed = in_build_environment(f"""
        cmake -S outside -B built -DSERAC_GIT={git_url} >&2
        cmake --build built --parallel $(nproc) >&2
        {PROGRAM} load orders.csv --into shop.orders >&2
        built/count
    """)
    assert printed == "2\nthere is no table shop.nothing\n"
    assert [path.name for path in tmp_path.glob("built/**/*.a")] == ["libserac.a"]
    linked = in_build_environment("ldd built/count")
    assert "libarrow" in linked and not re.search("duckdb|kafka", linked)


def test_pip_installs_from_a_git_url(git_url, in_build_environment, elsewhere):
    # The one setting gives the checkout's flags, whose objects the compiler's cache has.
    in_build_environment(f"""
        {sys.executable} -m venv venv
        SKBUILD_CMAKE_DEFINE=SERAC_WARNINGS_AS_ERRORS=ON venv/bin/pip install git+{git_url}
    """)
    printed = elsewhere("""venv/bin/python -c "
import serac
catalog = serac.load_catalog()
catalog.sql('CREATE NAMESPACE shop; CREATE TABLE shop.orders AS FROM range(5)')
print(catalog.load_table('shop.orders').scan('range > 1').count())"
    """)
    assert printed == "3\n"
