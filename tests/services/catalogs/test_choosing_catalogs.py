"""--catalog, .pyiceberg.yaml and the environment, and several catalogs in one query."""

import subprocess
import sys
from dataclasses import replace

import pytest

from tests.services.clients import Client
from tests.services.harness.processes import free_port, fresh_name

SETTINGS = """\
# Shared with PyIceberg.
default-catalog: local

catalog:
  local:
    uri: sqlite:///{folder}/local.db   # its type follows from this
    warehouse: "file://{folder}/local"

  my_lake:
    type: sql
    uri: 'sqlite:///{folder}/lake.db'
    warehouse: file://{folder}/lake
    s3:
      secret-access-key: hunter22

max-workers: 2
"""


@pytest.fixture
def user(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / ".pyiceberg.yaml").write_text(SETTINGS.format(folder=tmp_path))
    return Client(tmp_path / "home")


def namespaces(program, *arguments):
    return [name for (name,) in program.tuples("SHOW NAMESPACES", *arguments)]


def test_pyiceberg_finds_the_same_catalogs(user, tmp_path):
    uri = f"sqlite:///{tmp_path}/other.db"
    user = replace(user, environment={"PYICEBERG_CATALOG__FROM_ENV__URI": uri})
    user.sql("CREATE NAMESPACE a")
    user.sql("CREATE NAMESPACE b", "--catalog", "my_lake")
    user.sql("CREATE NAMESPACE c", "--catalog", "from-env")
    script = """from pyiceberg.catalog import load_catalog
print(*(load_catalog(name).list_namespaces() for name in [None, "my_lake", "from-env"]))"""
    listed = subprocess.check_output([sys.executable, "-c", script], env=user.variables, text=True)
    assert listed == "[('a',)] [('b',)] [('c',)]\n"


def test_flags_beat_variables_and_variables_beat_the_file(user, tmp_path):
    user.sql("CREATE NAMESPACE a", "--catalog", "my_lake")
    variables = {
        "PYICEBERG_DEFAULT_CATALOG": "my_lake",
        "PYICEBERG_CATALOG__MY_LAKE__WAREHOUSE": str(tmp_path / "variable"),
    }
    user = replace(user, environment=variables)
    user.sql("CREATE TABLE a.t (id int)")
    user.sql("CREATE TABLE a.u (id int)", "--catalog", "my_lake", "--warehouse", tmp_path / "flag")
    made = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/a/*")}
    assert made == {"variable/a/t", "flag/a/u"}


def test_the_first_file_that_exists_counts(user, tmp_path):
    for name, folder in ("chosen", tmp_path / "chosen"), ("working", tmp_path):
        folder.mkdir(exist_ok=True)
        (folder / ".pyiceberg.yaml").write_text(f"catalog:\n  {name}:\n    warehouse: w\n")
    chosen = replace(user, environment={"PYICEBERG_HOME": str(tmp_path / "chosen")})
    assert "there are: chosen" in chosen.error("SELECT 1", "--catalog", "typo")
    assert "there are: local, my_lake" in user.error("SELECT 1", "--catalog", "typo")
    (user.warehouse / ".pyiceberg.yaml").unlink()
    assert "there are: working" in user.error("SELECT 1", "--catalog", "typo")


def test_a_warehouse_alone_is_the_embedded_catalog(user, tmp_path):
    user.sql("CREATE NAMESPACE a", "--warehouse", tmp_path / "w")
    assert (tmp_path / "w" / "catalog.db").exists()
    assert namespaces(user) == []
    assert user.sql("SHOW NAMESPACES IN local", "--warehouse", tmp_path / "w") == []


BOMB = "a0: &a0 {k: v}\n" + "".join(
    f"a{i + 1}: &a{i + 1} {{{', '.join(f'k{k}: *a{i}' for k in range(9))}}}\n" for i in range(12)
)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('catalog:\n  default:\n    token: "hunter22\\q"\n', "not valid YAML, at line 3"),
        ("catalog:\n  default:\n    token: hunter22: x\n", "not valid YAML, at line 3"),
        ("hunter22", "must start with catalog:"),
        ("catalog: hunter22", "under catalog: must come names"),
        ("catalog:\n  token: hunter22", "must be indented under its name"),
        ("catalog:\n  default: &loop\n    again: *loop", "nests deeper"),
        (BOMB + "catalog:\n  default: *a12", "over 10000 settings"),
        ("catalog:\n  default:\n    token: hunter22", "needs a uri, a type or a warehouse"),
        ("catalog:\n  default:\n    type: dynamodb", "type must be rest, sql, hive, glue"),
        ("catalog:\n  default:\n    type: hive", "must be thrift://HOST:PORT"),
        ("catalog:\n  default:\n    uri: mysql://me:hunter22@127.0.0.1/db", "uri must start with"),
        ("catalog:\n  default:\n    uri: http://me:hunter22@127.0.0.1", "uri must be a URL"),
        ("catalog:\n  default:\n    uri: thrift://me:hunter22@127.0.0.1", "thrift://HOST:PORT"),
        ("catalog:\n  default:\n    uri: postgresql://me:hunter22%@127.0.0.1", "percent-encoded"),
        ("default-catalog: typo", "there is no catalog 'typo'"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_settings_are_explained_without_their_secrets(user, text, complaint):
    (user.warehouse / ".pyiceberg.yaml").write_text(text)
    said = user.error("SHOW NAMESPACES")
    assert complaint in said and "hunter22" not in said


def test_a_refused_password_is_not_shown(client, postgres):
    said = client({"uri": replace(postgres, password="hunter22").uri}).error("SHOW NAMESPACES")
    assert "password authentication failed" in said and "hunter22" not in said


def test_one_query_joins_tables_of_several_catalogs(client, kind_named, tmp_path):
    names, db = ["postgresql", "java_rest", "glue", "hive2"], fresh_name("db")
    others = {name: kind_named(name).serac for name in names}
    program = client({"warehouse": str(tmp_path / "own")}, **others)
    for name in names:
        program.sql(
            f"CREATE NAMESPACE {db}; CREATE TABLE {db}.t AS SELECT 1 AS id, '{name}' AS kind",
            "--catalog",
            name,
        )
    joins = " ".join(f"JOIN {name}.{db}.t AS {name} USING (id)" for name in names)
    columns = ", ".join(f"{name}.kind AS in_{name}" for name in names)
    program.sql(
        f"CREATE NAMESPACE a; CREATE TABLE a.t AS SELECT {columns} FROM (SELECT 1 id) {joins}"
    )
    assert program.tuples("FROM a.t") == [tuple(names)]


@pytest.fixture
def two(user):
    """With a.t in each catalog."""
    user.sql("""CREATE NAMESPACE a; CREATE TABLE a.t AS SELECT 1 AS id;
                CREATE NAMESPACE my_lake.a; CREATE TABLE my_lake.a.t AS SELECT 2 AS id""")
    return user


def test_statements_reach_another_catalog(two):
    two.sql("""INSERT INTO my_lake.a.t FROM local.a.t;
               MERGE INTO my_lake.a.t t USING a.t s ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET id = 3;
               ALTER TABLE my_lake.a.t RENAME TO u;
               ALTER TABLE my_lake.a.u ADD COLUMN n int;
               UPDATE my_lake.a.u SET n = id;
               CALL system.expire_snapshots('my_lake.a.u', now());
               CALL system.remove_orphan_files('my_lake.a.u');
               ALTER NAMESPACE my_lake.a SET PROPERTIES ('k' = 'v')""")
    assert two.tuples("FROM a.u ORDER BY id", "--catalog", "my_lake") == [(2, 2), (3, 3)]
    assert two.tuples("SELECT count(*) FROM MY_LAKE.a.u.snapshots") == [(1,)]
    assert two.tuples("USE my_lake.a; SELECT max(n) FROM u") == [(3,)]
    assert two.tuples("SHOW NAMESPACES IN my_lake") == [("my_lake.a",)]
    assert two.tuples("SHOW TABLES IN my_lake.a") == [("my_lake.a", "u", False)]
    assert two.tuples("SHOW TABLES") == [("a", "t", False)]
    assert ("k", "v") in two.tuples("DESCRIBE NAMESPACE my_lake.a")
    assert two.run("verify", "my_lake.a.u").returncode == 0


def test_a_catalogs_name_may_be_left_out_or_given_in_one_transaction(two):
    two.sql("BEGIN; INSERT INTO a.t VALUES (5); DELETE FROM local.a.t WHERE id = 1; COMMIT")
    assert two.tuples("FROM a.t") == [(5,)]


def test_nothing_spans_catalogs_that_must_be_atomic(two):
    both = "BEGIN; INSERT INTO a.t VALUES (3); INSERT INTO my_lake.a.t VALUES (3); COMMIT"
    assert "different catalogs" in two.error(both)
    assert "same catalog" in two.error("ALTER TABLE a.t RENAME TO my_lake.a.u")
    assert two.tuples("FROM a.t UNION ALL FROM my_lake.a.t") == [(1,), (2,)]


def test_names_in_a_view_belong_to_its_catalog(two):
    view = "CREATE VIEW a.v AS FROM a.t UNION ALL FROM t UNION ALL FROM local.a.t"
    two.sql(view, "--catalog", "my_lake")
    assert two.tuples("FROM my_lake.a.v") == [(2,), (2,), (1,)]
    assert "--catalog my_lake" in two.error("CREATE VIEW my_lake.a.w AS FROM a.t")

    two.sql("USE my_lake.a; CREATE VIEW a.w AS FROM t")
    assert two.tuples("FROM a.w") == [(2,)]
    assert two.tuples("FROM local.a.w", "--catalog", "my_lake") == [(2,)]


def test_a_namespace_may_have_a_catalogs_name(client, tmp_path):
    program = client({"warehouse": str(tmp_path / "w")})
    program.sql('CREATE NAMESPACE "default"; CREATE TABLE "default".t AS SELECT 1 AS id')
    assert program.tuples('SHOW TABLES IN "default"') == [("default", "t", False)]
    for table in '"default".t', '"default"."default".t':
        assert program.tuples(f"FROM {table}") == [(1,)]
        assert program.tuples(f"SELECT operation FROM {table}.snapshots") == [("append",)]


def test_a_catalog_is_opened_only_when_named(client, tmp_path):
    down = {"uri": f"http://127.0.0.1:{free_port()}", "rest.client.max-retries": "0"}
    program = client({"warehouse": str(tmp_path / "w")}, down=down)
    assert program.tuples("CREATE NAMESPACE a; SHOW NAMESPACES") == [("a",)]
    assert "catalog 'down': cannot open" in program.error("FROM down.a.t")


def test_a_misspelling_does_not_lead_to_the_embedded_catalog(client, tmp_path):
    program = client({"url": "http://127.0.0.1:1", "warehouse": "warehouse"})
    assert "has a url, but no uri" in program.error("CREATE NAMESPACE db")
    (program.warehouse / ".pyiceberg.yaml").write_text("catalogs:\n  default:\n    type: glue\n")
    assert "spelt catalog:" in program.error("CREATE NAMESPACE db")
    assert not (tmp_path / "warehouse").exists()
