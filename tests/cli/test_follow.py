"""`serac follow` to standard output. tests/follow has the cases of a table's history."""

import json
import random
import select
import signal
import time

import pytest

from tests.followers import SECONDS, followed, following, refusal, wait_until

CHECKPOINT = ("--checkpoint", "position")
MANY_ROWS = "INSERT INTO db.t SELECT range, md5(range::text) FROM range(20000)"

# By type: literals, and the JSON of each.
VALUES = {
    "boolean": {"true": "true", "false": "false"},
    "int": {"-2147483648": "-2147483648"},
    "long": {"9223372036854775807": "9223372036854775807"},
    "float": {"0.1": "0.1", "'3.4028235e38'": "3.4028235e+38", "'NaN'": '"NaN"'},
    "double": {"'-0.0'": "-0.0", "5": "5.0", "'5e-324'": "5e-324", "'-inf'": '"-Infinity"'},
    "decimal(38,10)": {"'-" + "9" * 28 + ".0000000001'": "-" + "9" * 28 + ".0000000001"},
    "date": {"'0001-01-01'": '"0001-01-01"', "'9999-12-31'": '"9999-12-31"'},
    "time": {"'23:59:59.000001'": '"23:59:59.000001"'},
    "timestamp": {"'1969-12-31 23:59:59.5'": '"1969-12-31T23:59:59.500000"'},
    "timestamptz": {"'2026-03-01 12:00:00+02'": '"2026-03-01T10:00:00+00:00"'},
    "timestamp_ns": {"'2026-03-01 12:00:00.000000001'": '"2026-03-01T12:00:00.000000001"'},
    "string": {"''": '""', "'é\"\\' || chr(10) || chr(1)": r'"é\"\\\n\u0001"', "'null'": '"null"'},
    "uuid": {"'f79c3e09-677c-4bbd-a479-3f349cb785e7'": '"f79c3e09-677c-4bbd-a479-3f349cb785e7"'},
    "fixed(2)": {"unhex('00ff')": '"00ff"'},
    "binary": {"unhex('e0')": '"e0"'},
    "list<list<int>>": {"[[1, NULL], NULL, []]": "[[1,null],null,[]]"},
    "struct<a: int, b: struct<c: string>>": {
        "{a: 1, b: NULL}": '{"a":1,"b":null}',
        "{a: NULL, b: {c: 'x'}}": '{"a":null,"b":{"c":"x"}}',
    },
    "map<string, double>": {"MAP {'k': 1.5, '': NULL}": '{"k":1.5,"":null}', "MAP {}": "{}"},
    "map<struct<a: int>, int>": {"MAP {{a: 1}: 2}": r'{"{\"a\":1}":2}'},
    "map<int, date>": {"MAP {7: '2026-03-01'}": '{"7":"2026-03-01"}'},
}


@pytest.fixture
def serac(serac):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (id long, s string)")
    return serac


def test_every_type_is_exact_and_loads_back(serac):
    columns = ", ".join(f"c{place} {type_}" for place, type_ in enumerate(VALUES))
    script = ["DROP TABLE db.t"]
    for name in ("t", "copy"):
        script.append(f"CREATE TABLE db.{name} ({columns}) TBLPROPERTIES ('format-version' = '3')")
    expected = ""
    for place, values in enumerate(VALUES.values()):
        for literal, text in values.items():
            script.append(f"INSERT INTO db.t (c{place}) VALUES ({literal})")
            cells = (f'"c{at}":{text if at == place else "null"}' for at in range(len(VALUES)))
            expected += "{" + ",".join(cells) + "}\n"
    serac.sql(";".join(script))

    def printed(table):
        return serac.run("follow", table, "--with-existing", "--stop-at-end").stdout

    assert printed("db.t") == expected
    loaded = serac.run("load", "-", "--into", "db.copy", input=expected)
    assert loaded.returncode == 0, loaded.stderr
    assert printed("db.copy") == expected


def test_empty_bytes_are_not_null_and_far_years_have_a_sign(serac):
    serac.sql("CREATE OR REPLACE TABLE db.t AS SELECT ''::blob AS b, DATE '12345-01-02' AS d")
    assert followed(serac, "--with-existing") == [{"b": "", "d": "+12345-01-02"}]


def test_changes_after_a_snapshot_name_their_commits(serac):
    serac.sql("INSERT INTO db.t VALUES (1, 'a'), (2, 'a'); UPDATE db.t SET s = 'b'")
    (first,), (second,) = serac.tuples("SELECT snapshot_id FROM db.t.history")
    assert followed(serac, "--from-snapshot", first, "--changes", "--where", "id = 2") == [
        {"id": 2, "s": "a", "_change_type": "DELETE", "_commit_snapshot_id": second},
        {"id": 2, "s": "b", "_change_type": "INSERT", "_commit_snapshot_id": second},
    ]


def test_a_large_commit_keeps_its_order(serac):
    serac.sql(MANY_ROWS)
    assert followed(serac, "--with-existing") == serac.sql("FROM db.t")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_rows_come_as_they_are_committed_and_a_signal_repeats_none(serac, sent):
    serac.sql("INSERT INTO db.t VALUES (0, 'old')")
    with following(serac, *CHECKPOINT) as process:
        for number in (1, 2):
            serac.sql(f"INSERT INTO db.t VALUES ({number}, 'new')")
            assert process.stdout.readline() == f'{{"id":{number},"s":"new"}}\n'
        process.send_signal(sent)
        assert process.wait(SECONDS) == 0
    serac.sql("INSERT INTO db.t VALUES (3, 'later')")
    assert followed(serac, *CHECKPOINT) == [{"id": 3, "s": "later"}]


def test_a_signal_ends_it_though_nobody_reads_and_cuts_no_line(serac):
    serac.sql(MANY_ROWS)
    with following(serac, *CHECKPOINT, "--with-existing") as process:
        assert select.select([process.stdout], [], [], SECONDS)[0]
        process.terminate()
        assert process.wait(SECONDS) == 130
        assert process.stdout.read().endswith("}\n")
    assert len(followed(serac, *CHECKPOINT)) == 20000


@pytest.mark.parametrize("insert", ["INSERT INTO db.t VALUES (1, 'a')", MANY_ROWS])
def test_rows_left_in_a_closed_pipe_come_again(serac, insert):
    serac.sql(insert)
    with following(serac, *CHECKPOINT, "--with-existing") as process:
        assert select.select([process.stdout], [], [], SECONDS)[0]
        process.stdout.close()
        assert process.wait(SECONDS) == 141
    assert followed(serac, *CHECKPOINT) == serac.sql("FROM db.t")


def test_it_notices_a_closed_pipe_with_nothing_to_send(serac):
    with following(serac) as process:
        process.stdout.close()
        assert process.wait(SECONDS) == 141


def test_kill_9_loses_no_row_and_repeats_at_most_one_commit(serac):
    commits, size, kills = 30, 2000, 10
    followed(serac, *CHECKPOINT)
    inserts = (
        f"INSERT INTO db.t SELECT range, 's' FROM range({n * size}, {(n + 1) * size})"
        for n in range(commits)
    )
    serac.sql(";".join(inserts))
    chance = random.Random(1)
    runs = []
    for _ in range(kills):
        with following(serac, *CHECKPOINT) as process:
            lines = [process.stdout.readline() for _ in range(chance.randrange(1, 2 * size))]
            time.sleep(chance.random() / 200)
            process.kill()
            runs.append([json.loads(line)["id"] for line in [*lines, *process.stdout]])
    runs.append([row["id"] for row in followed(serac, *CHECKPOINT)])
    reached = 0
    for ids in runs:
        assert reached - size <= ids[0] <= reached
        assert ids == list(range(ids[0], ids[-1] + 1))
        reached = ids[-1] + 1
    assert reached == commits * size


def test_a_cut_line_in_a_file_does_not_spoil_the_next_row(serac, tmp_path):
    serac.sql("INSERT INTO db.t VALUES (1, 'a')")
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"id":1,"s')
    with rows.open("a") as output, following(serac, *CHECKPOINT, "--with-existing", stdout=output):
        wait_until(lambda: rows.read_text().endswith("}\n"))
    assert rows.read_text() == '{"id":1,"s\n{"id":1,"s":"a"}\n'


def test_a_checkpoint_has_one_follower_at_a_time(serac, tmp_path):
    with following(serac, *CHECKPOINT):
        (tmp_path / "link").symlink_to("position")
        assert "another follower" in refusal(serac, *CHECKPOINT)
        assert "another follower" in refusal(serac, "--checkpoint", "link")
    assert followed(serac, *CHECKPOINT) == []


@pytest.mark.parametrize("rows", ["AS SELECT 2::long AS id", "(id long)"])
def test_a_replaced_table_stops_it(serac, rows):
    serac.sql("INSERT INTO db.t VALUES (1, 'a')")
    with following(serac) as process:
        serac.sql(f"CREATE OR REPLACE TABLE db.t {rows}")
        assert process.wait(SECONDS) == 1
        assert "was replaced" in process.stderr.read()
        assert process.stdout.read() == ""


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        ([], 2, "--stop-at-end needs"),
        (["--with-existing", "--poll-interval", "soon"], 2, "--poll-interval"),
        (["--with-existing", "--poll-interval", "0s"], 1, "--poll-interval"),
        (["--with-existing", "--to", "rows.jsonl"], 1, "kafka://BROKERS/TOPIC"),
        (["--with-existing", "--key", "id"], 1, "need --to"),
        (["--with-existing", "--where", "colour = 1"], 1, "colour"),
    ],
)
def test_wrong_arguments(serac, arguments, status, complaint):
    assert complaint in refusal(serac, *arguments, status=status)
