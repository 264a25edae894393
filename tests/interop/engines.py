"""Serac and its peers behind the same few calls, on one warehouse.

A table is named "namespace.name". Schemas and rows are in the form that model.py describes. A
partition field is (transform, column), with the specification's name for the transform. A condition
is (column, operator, value), and its value is None for "IS NULL". Each engine names the types that
it `lacks`, and those that it `misorders`, even in its own tables.
"""

import json
import re

import pyarrow as pa
from pyiceberg import expressions
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.schema import Schema
from pyiceberg.transforms import parse_transform

from tests.interop.model import (
    arrow_rows,
    field_types,
    from_json,
    kind,
    ordered,
    parameters,
    to_python,
    with_ids,
)
from tests.interop.warehouse import current_schema


def grouped_ids(conditions, pairs):
    found = {condition: [] for condition in conditions}
    for number, id_ in sorted(pairs):
        found[conditions[number]].append(id_)
    return found


class SqlEngine:
    """What Serac's SQL and Spark's have in common."""

    def __init__(self, warehouse):
        self.warehouse = warehouse

    def table(self, name):
        return ".".join(map(self.identifier, name.split(".")))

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

    def __init__(self, program):
        super().__init__(program.warehouse)
        self.program = program

    def sql(self, text):
        """Fractions come back as text, so that none is rounded."""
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

    def literal(self, type_, value):
        if value is None:
            return "NULL"
        match kind(type_):
            case "struct":
                fields = field_types(type_).items()
                items = (f"{self.text(n)}: {self.literal(t, value[n])}" for n, t in fields)
                return "{" + ", ".join(items) + "}"
            case "list":
                return "[" + ", ".join(self.literal(type_["element"], v) for v in value) + "]"
            case "map":
                key, item = type_["key"], type_["value"]
                items = (f"{self.literal(key, k)}: {self.literal(item, v)}" for k, v in value)
                return "MAP {" + ", ".join(items) + "}"
            case "fixed" | "binary":
                return f"from_hex('{value}')"
            case "timestamptz_ns":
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


class JavaEngine:
    """Iceberg's Java API and its generic reader and writer, inside Spark's JVM."""

    lacks = set()
    misorders = {"uuid"}  # It compares their halves as signed numbers.
    OPERATIONS = {"=": "EQ", "!=": "NOT_EQ", "<": "LT", ">=": "GT_EQ", "IS NULL": "IS_NULL"}

    def __init__(self, session, warehouse):
        self.jvm = session._jvm
        self.api = self.jvm.org.apache.iceberg
        self.peer = self.jvm.JavaPeer
        self.warehouse = warehouse
        self.catalog = self.api.jdbc.JdbcCatalog()
        self.catalog.initialize("default", jdbc_properties(warehouse))

    def load(self, table):
        return self.catalog.loadTable(self.api.catalog.TableIdentifier.parse(table))

    def type_of(self, type_):
        return self.api.types.Types.fromTypeName(type_)

    def literal(self, type_, value):
        return self.peer.literal(self.type_of(type_), json.dumps(value))

    def create(self, table, schema, version=2, partition_by=(), properties=None):
        parsed = self.api.SchemaParser.fromJson(json.dumps(with_ids(schema)))
        spec = self.api.PartitionSpec.builderFor(parsed)
        for transform, column in partition_by:
            method = "alwaysNull" if transform == "void" else kind(transform)
            getattr(spec, method)(column, *parameters(transform))
        settings = {"format-version": str(version)} | (properties or {})
        self.catalog.createTable(
            self.api.catalog.TableIdentifier.parse(table), parsed, spec.build(), settings
        )

    def append(self, table, rows):
        self.peer.append(self.load(table), json.dumps(rows))

    def upsert(self, table, keys, rows=(), partition=None):
        self.peer.upsert(self.load(table), *map(json.dumps, (keys, rows, partition)))

    def read(self, table):
        text = self.peer.read(self.load(table), self.api.expressions.Expressions.alwaysTrue())
        schema = current_schema(self.warehouse, table)
        return ordered(from_json(schema, row) for row in json.loads(text))

    def matching_ids(self, table, conditions):
        loaded = self.load(table)
        pairs = []
        for number, (column, operator, value) in enumerate(conditions):
            test = self.peer.condition(loaded, column, self.OPERATIONS[operator], json.dumps(value))
            pairs += [(number, row["id"]) for row in json.loads(self.peer.read(loaded, test))]
        return grouped_ids(conditions, pairs)

    def files(self, table):
        return json.loads(self.peer.files(self.load(table)))


def jdbc_properties(warehouse):
    return {"uri": f"jdbc:sqlite:{warehouse}/catalog.db", "warehouse": str(warehouse)}


class SparkEngine(SqlEngine):
    lacks = {"time", "timestamp_ns", "timestamptz_ns"}
    misorders = JavaEngine.misorders
    TYPE_NAMES = {"timestamp": "timestamp_ntz", "timestamptz": "timestamp", "uuid": "string"}

    def __init__(self, session, java):
        super().__init__(java.warehouse)
        self.session = session
        # Spark's CREATE TABLE has no words for uuid, fixed and void.
        self.create = java.create

    def sql(self, text):
        return arrow_rows(self.session.sql(text).toArrow())

    def identifier(self, name):
        return "`" + name.replace("`", "``") + "`"

    def text(self, value):
        return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'") + "'"

    def literal(self, type_, value):
        if value is None:
            return "NULL"
        match kind(type_):
            case "struct":
                fields = field_types(type_).items()
                items = (f"{self.text(n)}, {self.literal(t, value[n])}" for n, t in fields)
                return f"named_struct({', '.join(items)})"
            case "list":
                return f"array({', '.join(self.literal(type_['element'], v) for v in value)})"
            case "map":
                key, item = type_["key"], type_["value"]
                items = (f"{self.literal(key, k)}, {self.literal(item, v)}" for k, v in value)
                return f"map({', '.join(items)})"
            case "fixed" | "binary":
                return f"X'{value}'"
        return f"CAST({self.text(value)} AS {self.TYPE_NAMES.get(type_, type_)})"

    def read(self, table, columns="*", clause=""):
        return ordered(self.sql(f"SELECT {columns} FROM {self.table(table)} {clause}"))

    def matching_ids(self, table, conditions):
        rows = self.sql(" UNION ALL ".join(self.selects(table, conditions)))
        return grouped_ids(conditions, [(row["n"], row["id"]) for row in rows])


class PyIcebergEngine:
    lacks = set()
    misorders = set()
    OPERATIONS = {
        "=": expressions.EqualTo,
        "!=": expressions.NotEqualTo,
        "<": expressions.LessThan,
        ">=": expressions.GreaterThanOrEqual,
    }

    def __init__(self, warehouse):
        self.warehouse = warehouse
        self.catalog = SqlCatalog(
            "default", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}"
        )
        self.load = self.catalog.load_table

    def create(self, table, schema, version=2, partition_by=(), properties=None):
        parsed = Schema.model_validate_json(json.dumps(with_ids(schema)))
        settings = {"format-version": str(version)} | (properties or {})
        created = self.catalog.create_table(table, parsed, properties=settings)
        with created.update_spec() as spec:
            for transform, column in partition_by:
                spec.add_field(column, parse_transform(transform))

    def append(self, table, rows):
        loaded = self.load(table)
        schema = current_schema(self.warehouse, table)
        values = [to_python(schema, row) for row in rows]
        # PyArrow builds nested UUIDs only by a cast.
        plain = Schema.model_validate_json(json.dumps(schema).replace('"uuid"', '"fixed[16]"'))
        batch = pa.Table.from_pylist(values, plain.as_arrow())
        loaded.append(batch.cast(loaded.schema().as_arrow()))

    def read(self, table, **scan):
        return ordered(arrow_rows(self.load(table).scan(**scan).to_arrow()))

    def condition(self, type_, column, operator, value):
        if value is None:
            return expressions.IsNull(column)
        return self.OPERATIONS[operator](column, to_python(type_, value))

    def matching_ids(self, table, conditions):
        loaded = self.load(table)
        pairs = []
        for number, (column, operator, value) in enumerate(conditions):
            type_ = str(loaded.schema().find_type(column))
            test = self.condition(type_, column, operator, value)
            found = loaded.scan(row_filter=test, selected_fields=("id",)).to_arrow()
            pairs += [(number, id_) for id_ in found["id"].to_pylist()]
        return grouped_ids(conditions, pairs)
