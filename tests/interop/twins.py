"""Two tables with one history, made by Serac and Spark in turns.

Serac runs each statement on one table and Spark on the other, and then they swap. So each engine
works on what the other just wrote, and what Serac makes of a statement is compared with what Spark
makes of it. In a statement, $t is the table, $s1 the id of its first snapshot, $ms1 that
snapshot's time in milliseconds and $at1 the same as a literal, and so on.
"""

from contextlib import contextmanager
from string import Template

from tests.interop.model import ordered, timestamp_text
from tests.interop.warehouse import current_schema, metadata

# Spark would otherwise write the rows of one statement to a file for each of its cores.
ONE_TASK = {"spark.sql.leafNodeDefaultParallelism": "1"}
SAME_IN_SUMMARIES = (
    "operation",
    "wap.id",
    "published-wap-id",
    "source-snapshot-id",
    "replace-partitions",
)


@contextmanager
def noted(note):
    try:
        yield
    except Exception as error:
        error.add_note(note)
        raise


def aliases(found):
    """What stands for each snapshot's id and time in a statement."""
    names = {}
    for number, snapshot in enumerate(found.get("snapshots", []), 1):
        names[f"s{number}"] = snapshot["snapshot-id"]
        names[f"ms{number}"] = snapshot["timestamp-ms"]
        names[f"at{number}"] = f"TIMESTAMP '{timestamp_text(snapshot['timestamp-ms'], 'ms')}'"
    return names


def aliased(value, names):
    if isinstance(value, dict):
        return {key: aliased(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [aliased(item, names) for item in value]
    return next((name for name, meaning in names.items() if str(meaning) == str(value)), value)


def outline(found):
    """The parts of a table's metadata that do not depend on who wrote its files."""

    def current(entries, id_key, current_key):
        entry = next(entry for entry in found[entries] if entry[id_key] == found[current_key])
        return {key: value for key, value in entry.items() if value != []}

    def described(snapshot):
        parent = snapshot.get("parent-snapshot-id")
        return {key: snapshot["summary"].get(key) for key in SAME_IN_SUMMARIES} | {
            "parent": parent if parent in (None, *names.values()) else "expired",
            "schema-id": snapshot["schema-id"],
            "sequence-number": snapshot.get("sequence-number", 0),
        }

    names = aliases(found)
    parts = {
        "schema": current("schemas", "schema-id", "current-schema-id"),
        "spec": current("partition-specs", "spec-id", "default-spec-id"),
        "order": current("sort-orders", "order-id", "default-sort-order-id"),
        "refs": found.get("refs", {}),
        "snapshots": list(map(described, found.get("snapshots", []))),
        "log": [entry["snapshot-id"] for entry in found.get("snapshot-log", [])],
    }
    for key in ("format-version", "last-column-id", "last-partition-id", "properties"):
        parts[key] = found[key]
    return aliased(parts, names)


class Twins:
    def __init__(self, serac, spark, tables):
        self.serac, self.spark = serac, spark
        # The table that each engine changed last.
        self.by_serac, self.by_spark = tables

    @property
    def tables(self):
        return [self.by_serac, self.by_spark]

    def metadata(self, table):
        return metadata(self.serac.warehouse, table)

    def create(self, *arguments):
        """Takes what an engine's create() does after the table's name."""
        for table in self.tables:
            self.serac.create(table, *arguments)

    def fill(self, statement, table):
        return Template(statement).substitute(aliases(self.metadata(table)), t=table)

    def aliased(self, value, table):
        return aliased(value, aliases(self.metadata(table)))

    def run(self, statement, settings=None):
        """Compares what the engines return and the metadata that they leave. Returns the rows."""
        self.by_spark, self.by_serac = self.tables
        with noted(f"in {statement}, by Serac on {self.by_serac} and Spark on {self.by_spark}"):
            ours = self.serac.sql(self.fill(statement, self.by_serac), settings)
            theirs = self.spark.sql(
                self.fill(statement, self.by_spark), ONE_TASK | (settings or {})
            )
            assert outline(self.metadata(self.by_serac)) == outline(self.metadata(self.by_spark))
            if not statement.startswith("CALL"):
                return None
            result = self.aliased(ours, self.by_serac)
            assert result == self.aliased(theirs, self.by_spark)
            assert list(map(list, ours)) == list(map(list, theirs))
            return result

    def read_each(self, columns="*", suffix=""):
        """The rows of each table, on which the engines have to agree."""
        query = " UNION ALL ".join(
            f"SELECT {number} AS twin, {columns} FROM {table}{self.fill(suffix, table)}"
            for number, table in enumerate(self.tables)
        )
        schema = current_schema(self.serac.warehouse, self.by_serac)
        ours, theirs = ordered(self.serac.query(query, schema)), ordered(self.spark.sql(query))
        assert ours == theirs, f"Serac and Spark differ on {query}"
        rows = {table: [] for table in self.tables}
        for row in ours:
            rows[self.tables[row.pop("twin")]].append(row)
        return rows

    def read(self, columns="*", suffix=""):
        """The rows that both engines find in both tables."""
        rows = self.read_each(columns, suffix)
        assert rows[self.by_serac] == rows[self.by_spark], "Serac's change differs from Spark's"
        return rows[self.by_serac]

    def ids(self, suffix=""):
        return [row["id"] for row in self.read(suffix=suffix)]
