from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import reduce
from operator import or_
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest
from serac import expressions as e

from tests.python.conftest import ids_of

VALUES = [
    ("string", "a' or true or 'b", "x"),
    ("string", "back\\slash\n; -- \0 é", "x"),
    ("binary", b"\0'\xff", b""),
    ("boolean", False, True),
    ("boolean", np.True_, False),
    ("long", -(2**63), 0),
    ("long", np.int64(7), 0),
    ("double", 1e-300, 0.0),
    ("double", np.float64(0.1), 0.0),
    ("double", float("-inf"), 0.0),
    ("decimal(9,2)", Decimal("1E+2"), Decimal(1)),
    ("date", date(2026, 2, 28), date(1, 1, 1)),
    ("time", time(1, 2, 3, 4), time()),
    ("timestamp", datetime(2026, 1, 1, 0, 0, 0, 1), datetime(2026, 1, 1)),
    (
        "timestamptz",
        datetime(2026, 1, 1, tzinfo=timezone(timedelta(hours=2))),
        datetime(2026, 1, 1, tzinfo=UTC),
    ),
    ("uuid", UUID(int=5), UUID(int=6)),
]


@pytest.mark.parametrize(("kind", "value", "other"), VALUES)
def test_a_value_stays_a_value(catalog, kind, value, other):
    table = catalog.create_table("shop.t", f'id long, "my ""v""" {kind}')
    column = 'my "v"'
    table.append(pa.table({"id": [1, 2, 3], column: [value, other, None]}))
    assert ids_of(table.scan(e.EqualTo(column, value))) == [1]
    assert ids_of(table.scan(e.NotIn(column, [value]))) == [2]
    table.update(e.IsNull(column), {column: value})
    assert ids_of(table.scan(e.In(column, {value}))) == [1, 3]


def test_a_prefix_holds_no_wildcards(catalog):
    table = catalog.create_table("shop.t", "id long, name string")
    table.append(pa.table({"id": [1, 2, 3], "name": ["a_%\\b", "ax%\\b", "a_x"]}))
    assert ids_of(table.scan(e.StartsWith("name", "a_%\\"))) == [1]
    assert ids_of(table.scan(e.NotStartsWith("name", "a_"))) == [2]


def test_filters_combine(table):
    assert ids_of(table.scan((e.LessThan("id", 2) | "id = 5") & ~e.EqualTo("country", "DE"))) == [5]
    assert ids_of(table.scan(e.And(e.GreaterThanOrEqual("id", 2), "id = 1 or id = 3"))) == [3]
    assert ids_of(table.scan(e.In("id", []) | e.IsNaN("amount"))) == []
    assert ids_of(table.scan(reduce(or_, (e.EqualTo("id", id) for id in range(4, 900))))) == [4, 5]
    with pytest.raises(TypeError, match="with &"):
        table.delete(e.EqualTo("id", 1) and e.AlwaysTrue())
