"""One row for each key: by ingest, by Debezium's events, and by the enforced property."""

import base64
import random

import pytest

from tests.ingesters import ingest, lines, piped, refusal, rows, summaries, types

DEBEZIUM = ("--input-format", "debezium", "--key", "id")


def event(op, row, before=None, lsn=0):
    before, after = (row, None) if op == "d" else (before, row)
    return {"before": before, "after": after, "source": {"lsn": lsn}, "op": op}


def total(serac, name):
    return int(summaries(serac)[-1].get(f"total-{name}", 0))


@pytest.mark.parametrize(
    "flags",
    [[], ["--property=format-version=3"], ["--equality-deletes"]],
    ids=["positions", "vectors", "equality"],
)
@pytest.mark.parametrize("is_ordered", [False, True], ids=["latest", "ordered"])
def test_random_changes_equal_the_model(serac, tmp_path, flags, is_ordered):
    dice = random.Random(6)
    events, model, newest = [], {}, {}
    for step in range(600):
        key, lsn = f"k{dice.randrange(60)}", dice.randint(1, 30) + step // 10
        row = {"id": key, "part": dice.randrange(3), "step": step}
        op = dice.choice("cuurd") if step else "c"
        events.append(event(op, {"id": key} if op == "d" else row, lsn=lsn))
        if not is_ordered or lsn >= newest.get(key, 0):
            newest[key] = lsn
            model[key] = None if op == "d" else tuple(row.values())
    order = ["--order-by", "source.lsn"] if is_ordered else []
    for count in (250, 600):
        (tmp_path / "in").write_text(lines(*events[:count]))
        ingest(serac, "in", *DEBEZIUM, *flags, *order, "--partition-by=part", "--commit-size=4KB")
    assert rows(serac, "SELECT id, part, step FROM db.t") == sorted(filter(None, model.values()))
    wrote_equality = any("added-equality-deletes" in summary for summary in summaries(serac))
    assert wrote_equality == ("--equality-deletes" in flags)
    assert serac.run("verify", "db.t", "--deep").returncode == 0


@pytest.mark.parametrize("flags", [[], ["--equality-deletes"]], ids=["positions", "equality"])
def test_a_new_key_writes_no_delete(serac, flags):
    piped(serac, [{"id": 1}, {"id": 3}, {"id": 3}, {"id": 9}], "--key", "id", *flags)
    piped(serac, [{"id": 2}, {"id": 4}], *flags)
    assert (total(serac, "records"), total(serac, "delete-files")) == (5, 0)
    assert "1 inserted, 1 updated" in piped(serac, [{"id": 5}, {"id": 3}], "--no-upkeep", *flags)
    assert total(serac, "equality-deletes" if flags else "position-deletes") == 1


def test_an_update_keeps_its_row_id_and_a_compound_key_its_parts(serac):
    def row(a, b, n):
        return {"a": a, "s": {"b": b}, "n": n}

    key = ("--key", "a, s.b", "--property", "format-version=3")
    piped(serac, [row("x", "yz", 1), row("xy", "z", 2)], *key)
    piped(serac, [row("xy", "z", 3)])
    assert rows(serac, "SELECT _row_id, n FROM db.t") == [(0, 1), (1, 3)]
    assert "s.b: there is no value" in refusal(serac, "-", input=lines(row("x", None, 4)))
    assert "disagrees" in refusal(serac, "-", "--key", "a", input="")


def test_a_stale_change_loses_to_a_row_and_to_a_delete_of_an_earlier_run(serac):
    order = (*DEBEZIUM, "--order-by", "v")
    piped(serac, [event("c", {"id": n, "v": 5}) for n in (1, 2, 3)], *order)
    deletes = [{"id": 1, "v": 7}, {"id": 2, "v": 4}, {"id": 3, "v": None}]
    piped(serac, [event("d", row) for row in deletes], *order)
    assert rows(serac) == [(2, 5)]
    serac.sql("ALTER TABLE db.t RENAME COLUMN id TO number")
    late = [event("u", {"number": n, "v": 4}) for n in (1, 2, 3)]
    assert "2 stale" in piped(serac, late, "--input-format=debezium", "--order-by=v")
    assert rows(serac) == [(2, 5), (3, 4)]
    serac.sql("DROP TABLE db.t")
    for version in (1, 2):
        piped(serac, [event("c", {"id": 1, "v": version})], *order)
    assert rows(serac) == [(1, 2)]


def test_a_job_does_not_forget_the_order_or_take_a_changelog_for_rows(serac):
    change = {"id": 1, "v": 1, "_change_type": "DELETE"}
    assert "_change_type" in refusal(serac, "-", "--key", "id", input=lines(change))
    piped(serac, [{"id": 1, "v": 2}], "--key", "id", "--order-by", "v")
    assert "pass --order-by v" in refusal(serac, "-", input=lines({"id": 1, "v": 1}))


def test_a_delete_from_before_the_table_is_remembered(serac):
    events = [event("d", {"id": 1}, lsn=9), *(event("c", {"id": n}, lsn=3) for n in (1, 2))]
    piped(serac, events, *DEBEZIUM, "--order-by", "source.lsn", "--commit-size", "1")
    assert rows(serac) == [(2, 3)]


def test_the_defaults_in_a_delete_from_postgresql_do_not_order_it(serac):
    delete = event("d", {"id": 1, "v": 1}) | {"source": {"connector": "postgresql"}}
    piped(serac, [event("u", {"id": 1, "v": 2}), delete], *DEBEZIUM, "--order-by", "v")
    assert rows(serac) == []


def encoded(number, size):
    return base64.b64encode(number.to_bytes(size, signed=True)).decode()


def test_debeziums_encodings_with_and_without_a_schema(serac):
    decimal = "org.apache.kafka.connect.data.Decimal"
    fields = [
        {"field": "id", "type": "int32"},
        {"field": "d", "type": "int32", "name": "io.debezium.time.Date"},
        {"field": "t", "type": "int64", "name": "io.debezium.time.MicroTime"},
        {"field": "ms", "type": "int64", "name": "io.debezium.time.Timestamp"},
        {"field": "tz", "type": "string", "name": "io.debezium.time.ZonedTimestamp"},
        {"field": "price", "type": "bytes", "name": decimal, "parameters": {"scale": "2"}},
        {"field": "raw", "type": "bytes"},
        {"field": "empty", "type": "double", "optional": True},
    ]
    row = {"d": -1, "t": 1, "ms": -1, "tz": "2026-03-01T01:00:00+01:00", "empty": None}
    row |= {"price": encoded(-128, 1), "raw": encoded(-1, 1)}
    source = {"field": "source", "type": "struct", "fields": [{"field": "lsn", "type": "int64"}]}
    envelope = [{"field": name, "type": "struct", "fields": fields} for name in ("before", "after")]
    schema = {"type": "struct", "fields": [*envelope, source, {"field": "op", "type": "string"}]}
    piped(
        serac,
        [{"schema": schema, "payload": event("r", row | {"id": 1})}, "null"],
        *DEBEZIUM,
        "--read-as=raw=base64",
    )
    declared = "int|date|time|timestamp|timestamptz|decimal(38, 2)|binary|double"
    assert list(types(serac).values()) == declared.split("|")

    bare = lines(event("c", row | {"id": 2}))
    assert "--read-as t=millis" in refusal(serac, "-", *DEBEZIUM, input=bare)
    units = [f"--read-as={pair}" for pair in ("t=micros", "ms=millis", "price=base64")]
    ingest(serac, "-", *DEBEZIUM, *units, input=bare)
    texts = "SET TimeZone = 'UTC'; SELECT COLUMNS(* EXCLUDE (id, empty))::text FROM db.t"
    times = ("1969-12-31", "00:00:00.000001", "1969-12-31 23:59:59.999", "2026-03-01 00:00:00+00")
    assert serac.tuples(texts) == [(*times, "-1.28", "\\xFF")] * 2


def test_events_that_would_leave_the_table_wrong_are_refused(serac):
    withheld = {"id": 2, "text": "__debezium_unavailable_value"}
    whole = {"id": 1, "text": "long"}
    piped(serac, [event("c", whole), event("u", withheld, before=whole)], *DEBEZIUM)
    assert rows(serac) == [(2, "long")]
    for record, complaint in [
        (event("u", withheld), "REPLICA IDENTITY FULL"),
        (event("u", {"id": 2, "text": list(withheld["text"].encode())}), "REPLICA IDENTITY FULL"),
        (event("t", None), "truncated"),
        (event("d", None), "no before"),
        (whole, "no op"),
    ]:
        assert complaint in refusal(serac, "-", *DEBEZIUM, input=lines(record))


def test_a_keyed_table_changes_a_type_and_keeps_its_key_and_offsets(serac, tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text(lines({"id": 1, "v": 1}, {"id": 2, "v": 2}))
    ingest(serac, log, "--key", "id")
    replace = "CREATE OR REPLACE TABLE db.t {} AS SELECT id, v::double AS v FROM db.t"
    assert "which replacing a table drops" in serac.error(replace.format(""))
    serac.sql(
        "BEGIN; ALTER TABLE db.t ADD COLUMN w double; UPDATE db.t SET w = v;"
        "ALTER TABLE db.t DROP COLUMN v; ALTER TABLE db.t RENAME COLUMN w TO v; COMMIT"
    )
    log.write_text(log.read_text() + lines({"id": 1, "v": 1.5}))
    assert "Committed 1 record" in ingest(serac, log)
    assert rows(serac) == [(1, 1.5), (2, 2.0)]
    serac.sql(replace.format("TBLPROPERTIES ('serac.primary-key.enforced' = 'false')"))


def test_a_key_that_comes_late_mends_old_rows_as_they_change(serac):
    piped(serac, [{"id": 1, "v": 1}, {"id": 1, "v": 2}, {"id": 2, "v": 1}, {"id": 2, "v": 2}])
    assert "pass --key each time" in piped(serac, [{"id": 1, "v": 3}], "--key", "id")
    assert rows(serac) == [(1, 3), (2, 1), (2, 2)]


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_an_enforced_key_refuses_duplicates_from_sql_and_load(serac, tmp_path, mode):
    modes = ", ".join(f"'write.{verb}.mode' = '{mode}'" for verb in ("update", "merge", "delete"))
    serac.sql(
        "CREATE NAMESPACE db;"
        f"CREATE TABLE db.t (id long NOT NULL, s string) TBLPROPERTIES ({modes});"
        "INSERT INTO db.t VALUES (1, 'a'), (2, 'a'), (9, 'old'), (9, 'old');"
        "ALTER TABLE db.t SET TBLPROPERTIES ('serac.primary-key.enforced' = 'true')"
    )
    assert "SET IDENTIFIER FIELDS" in serac.error("INSERT INTO db.t VALUES (3, 'a')")
    serac.sql("ALTER TABLE db.t SET IDENTIFIER FIELDS id")
    merge = "MERGE INTO db.t t USING (VALUES {}) v(id, s) ON t.id = v.id AND t.s = 'a' "
    merge += "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    for statement, key in [
        ("INSERT INTO db.t VALUES (3, 'b'), (1, 'b')", 1),
        ("INSERT INTO db.t VALUES (3, 'b'), (3, 'c')", 3),
        ("INSERT OVERWRITE db.t VALUES (3, 'b'), (3, 'c')", 3),
        ("UPDATE db.t SET id = 2 WHERE id = 1", 2),
        (merge.format("(4, 'b'), (4, 'c')"), 4),
        (merge.format("(9, 'b')"), 9),
    ]:
        assert f"rows with the key (id = {key})" in serac.error(statement)
    (tmp_path / "more.csv").write_text("id,s\n2,b\n")
    assert "(id = 2)" in serac.run("load", "more.csv", "--into", "db.t").stderr

    serac.sql(f"UPDATE db.t SET id = 3 - id WHERE id < 3; {merge.format("(1, 'b'), (3, 'b')")}")
    serac.sql("DELETE FROM db.t WHERE id = 3; INSERT INTO db.t VALUES (3, 'c')")
    assert rows(serac) == [(1, "b"), (2, "a"), (3, "c"), (9, "old"), (9, "old")]
    checked = serac.run("verify", "db.t")
    assert checked.returncode == 1
    assert "the key (id = 9) is a duplicate: 2 rows have it" in checked.stdout
    piped(serac, [{"id": 9, "s": "new"}])
    assert serac.run("verify", "db.t").returncode == 0
