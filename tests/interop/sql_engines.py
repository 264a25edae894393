"""Serac and Spark, with the calls that engines.py describes."""

import json
import re
from contextlib import ExitStack

from tests.interop.engines import JavaEngine, grouped_ids
from tests.interop.model import arrow_rows, field_types, from_json, kind, ordered, parameters
from tests.interop.warehouse import current_schema


class SqlEngine:
    """What Serac's SQL and Spark's have in common."""

    def __init__(self, warehouse):
        self.warehouse = warehouse

    def table(self, name):
        return ".".join(map(self.identifier, name.split(".")))

    def literal(self, type_, value):
        if value is None:
            return "NULL"
        match kind(type_):
            case "struct":
                fields = field_types(type_).items()
                parts = [(self.text(name), self.literal(t, value[name])) for name, t in fields]
            case "list":
                parts = [(self.literal(type_["element"], item),) for item in value]
            case "map":
                key, item = type_["key"], type_["value"]
                parts = [(self.literal(key, k), self.literal(item, v)) for k, v in value]
            case _:
                return self.primitive(type_, value)
        opening, separator, closing = self.NESTED_LITERALS[kind(type_)]
        return opening + ", ".join(map(separator.join, parts)) + closing

    def append(self, table, rows):
        types = field_types(current_schema(self.warehouse, table))
        names = list(rows[0])
        values = (", ".join(self.literal(types[n], row[n]) for n in names) for row in rows)
        self.sql(
            f"INSERT INTO {self.table(table)} ({', '.join(map(self.identifier, names))}) "
            f"VALUES ({'), ('.join(values)})"
        )

    def selects(self, table, conditions):
        schema = current_schema(self.warehouse, table)
        for number, (column, operator, value) in enumerate(conditions):
            type_ = schema
            for name in column.split("."):
                type_ = field_types(type_)[name]
            test = operator if value is None else f"{operator} {self.literal(type_, value)}"
            where = f"{self.table(column)} {test}"
            yield f"SELECT {number} AS n, id FROM {self.table(table)} WHERE {where}"


def blob_bytes(text):
    """DuckDB's spelling of a BLOB."""
    return re.sub(r"\\x(..)", lambda match: chr(int(match[1], 16)), text).encode("latin-1")


class SeracEngine(SqlEngine):
    lacks = set()
    misorders = set()
    NESTED_LITERALS = {
        "struct": ("{", ": ", "}"),
        "list": ("[", "", "]"),
        "map": ("MAP {", ": ", "}"),
    }

    def __init__(self, program):
        super().__init__(program.warehouse)
        self.program = program

    def sql(self, text, settings=None):
        """Fractions come back as text, so that none is rounded."""
        text = "".join(f"SET {key} = {value};" for key, value in (settings or {}).items()) + text
        done = self.program.run("sql", "--format", "jsonl", input=text)
        assert done.returncode == 0, f"exit {done.returncode}: {done.stderr}\nfrom: {text[:3000]}"
        return [json.loads(line, parse_float=str) for line in done.stdout.split("\n") if line]

    def identifier(self, name):
        return '"' + name.replace('"', '""') + '"'

    def text(self, value):
        return "'" + str(value).replace("'", "''") + "'"

    def type_name(self, type_):
        match kind(type_):
            case "struct":
                return f"STRUCT<{self.columns(type_, ': ')}>"
            case "list":
                return f"ARRAY<{self.type_name(type_['element'])}>"
            case "map":
                return f"MAP<{self.type_name(type_['key'])}, {self.type_name(type_['value'])}>"
        return type_

    def columns(self, struct, separator):
        return ", ".join(
            self.identifier(field["name"])
            + separator
            + self.type_name(field["type"])
            + " NOT NULL" * field["required"]
            for field in struct["fields"]
        )

    def primitive(self, type_, value):
        if kind(type_) in ("fixed", "binary"):
            return f"from_hex('{value}')"
        if type_ == "timestamptz_ns":
            return self.text(value)
        return f"CAST({self.text(value)} AS {type_})"

    def partition_field(self, transform, column):
        column = self.table(column)
        if transform == "identity":
            return column
        return f"{kind(transform)}({', '.join([*map(str, parameters(transform)), column])})"

    def create(self, table, schema, version=2, partition_by=(), properties=None):
        fields = ", ".join(self.partition_field(*field) for field in partition_by)
        settings = {"format-version": version} | (properties or {})
        pairs = ", ".join(f"{self.text(k)} = {self.text(v)}" for k, v in settings.items())
        self.sql(
            f"CREATE TABLE {self.table(table)} ({self.columns(schema, ' ')}) USING iceberg "
            + (f"PARTITIONED BY ({fields}) " if fields else "")
            + f"TBLPROPERTIES ({pairs})"
        )

    def query(self, text, schema):
        return [from_json(schema, row, blob_bytes) for row in self.sql(text)]

    def read(self, table, columns="*", clause=""):
        text = f"SELECT {columns} FROM {self.table(table)} {clause}"
        return ordered(self.query(text, current_schema(self.warehouse, table)))

    def matching_ids(self, table, conditions):
        rows = self.sql(";\n".join(self.selects(table, conditions)))
        return grouped_ids(conditions, [(row["n"], row["id"]) for row in rows])


class SparkEngine(SqlEngine):
    lacks = {"time", "timestamp_ns", "timestamptz_ns"}
    misorders = JavaEngine.misorders
    TYPE_NAMES = {"timestamp": "timestamp_ntz", "timestamptz": "timestamp", "uuid": "string"}
    NESTED_LITERALS = {
        "struct": ("named_struct(", ", ", ")"),
        "list": ("array(", "", ")"),
        "map": ("map(", ", ", ")"),
    }

    def __init__(self, session, java):
        super().__init__(java.warehouse)
        self.session = session
        # Spark's CREATE TABLE has no words for uuid, fixed and void.
        self.create = java.create

    def sql(self, text, settings=None):
        """The settings hold for this statement only."""
        with ExitStack() as undo:
            for key, value in (settings or {}).items():
                self.session.conf.set(key, value)
                undo.callback(self.session.conf.unset, key)
            result = self.session.sql(text)
            return arrow_rows(result.toArrow()) if result.columns else []

    def identifier(self, name):
        return "`" + name.replace("`", "``") + "`"

    def text(self, value):
        return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"

    def primitive(self, type_, value):
        if kind(type_) in ("fixed", "binary"):
            return f"X'{value}'"
        return f"CAST({self.text(value)} AS {self.TYPE_NAMES.get(type_, type_)})"

    def read(self, table, columns="*", clause=""):
        return ordered(self.sql(f"SELECT {columns} FROM {self.table(table)} {clause}"))

    def matching_ids(self, table, conditions):
        rows = self.sql(" UNION ALL ".join(self.selects(table, conditions)))
        return grouped_ids(conditions, [(row["n"], row["id"]) for row in rows])
