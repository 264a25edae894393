"""Libraries behind the same few calls as the engines in sql_engines.py, on one warehouse.

A table is named "namespace.name". Schemas and rows are in the form that model.py describes. A
partition field is (transform, column), with the specification's name for the transform. A condition
is (column, operator, value), and its value is None for "IS NULL". Each engine names the types that
it `lacks`, and those that it `misorders`, even in its own tables.
"""

import json

import pyarrow as pa
from pyiceberg import expressions
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.schema import Schema
from pyiceberg.transforms import parse_transform

from tests.interop.model import (
    arrow_rows,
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

    def sketches(self, table):
        return list(self.peer.sketches(self.load(table)))

    def partition_statistics(self, table):
        return list(self.peer.partitionStatistics(self.load(table)))


def jdbc_properties(warehouse):
    return {"uri": f"jdbc:sqlite:{warehouse}/catalog.db", "warehouse": str(warehouse)}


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
