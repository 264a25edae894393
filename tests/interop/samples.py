"""Edge values of every type."""

from tests.interop.model import columns, kind, list_of, map_of, struct_of

TIMESTAMPS = [
    "0001-01-01T00:00:00",
    "1582-10-10T12:00:00",
    "1969-12-31T23:59:59.999999",
    "1970-01-01T00:00:00",
    "2017-11-16T22:31:08.000001",
    "2024-02-29T23:00:00",
    "9999-12-31T23:59:59.999999",
]
NANOSECOND_TIMESTAMPS = [
    "1678-01-01T00:00:00",
    "1969-12-31T23:00:00",
    "1969-12-31T23:59:59.999999999",
    "1970-01-01T00:00:00",
    "2017-11-16T22:31:08.000001001",
    "2024-02-29T23:00:00",
    "2261-12-31T23:59:59.999999999",
]


def decimals(precision):
    largest = "9" * (precision - 2) + ".99"
    return [f"-{largest}", "-1.28", "-0.01", "0.00", "1.28", "14.20", largest]


# Each type's values rise, in Iceberg's order. The decimals cover Parquet's three encodings.
VALUES = {
    "boolean": [False, False, False, True, True, True, True],
    "int": [-(2**31), -11, -1, 0, 10, 34, 2**31 - 1],
    "long": [-(2**63), -(2**31) - 1, -1, 0, 34, 2**53 + 1, 2**63 - 1],
    "float": ["-inf", "-3.4028235e+38", "-1.5", "1e-45", "0.1", "16777216.0", "inf"],
    "double": ["-inf", "-1.7976931348623157e+308", "-1.5", "5e-324", "0.1", "1e+100", "inf"],
    "decimal(9,2)": decimals(9),
    "decimal(18,2)": decimals(18),
    "decimal(38,2)": decimals(38),
    "date": [text[:10] for text in TIMESTAMPS],
    "time": [
        "00:00:00",
        "00:00:00.000001",
        "01:00:00",
        "12:00:00.5",
        "22:31:08",
        "23:00:00",
        "23:59:59.999999",
    ],
    "timestamp": TIMESTAMPS,
    "timestamptz": TIMESTAMPS,
    "timestamp_ns": NANOSECOND_TIMESTAMPS,
    "timestamptz_ns": NANOSECOND_TIMESTAMPS,
    "string": [
        "",
        "ab",
        "abc",
        'iceberg\'s "tip" \\ is\nlonger than a bound',
        "né à",
        "ｚ雪",
        "😀😀😀😀",
    ],
    "uuid": [
        "00000000-0000-0000-0000-000000000000",
        "00000000-0000-0000-8000-000000000001",
        "123e4567-e89b-12d3-a456-426614174000",
        "7fffffff-ffff-ffff-ffff-ffffffffffff",
        "80000000-0000-0000-0000-000000000000",
        "f79c3e09-677c-4bbd-a479-3f349cb785e7",
        "ffffffff-ffff-ffff-ffff-ffffffffffff",
    ],
    "fixed[3]": ["000000", "000102", "5c7827", "7fffff", "800000", "c3a9ff", "ffffff"],
    "binary": ["", "00", "00010203", "5c783431", "7f" * 20, "80", "ff" * 20],
    "unknown": [None] * 7,
}
SINCE_VERSION_3 = {"timestamp_ns", "timestamptz_ns", "unknown"}

NESTED = struct_of(
    point=struct_of(x="double", label="string"),
    numbers=list_of("long"),
    counts=map_of("string", "int"),
    deep=list_of(
        struct_of(grid=list_of(list_of("int")), notes=map_of("int", struct_of(on="date")))
    ),
)
NESTED_ROWS = [
    {
        "point": {"x": "1.5", "label": "a"},
        "numbers": [1, None, 3],
        "counts": [["a", 1], ["b", None]],
        "deep": [
            {"grid": [[1, 2], [], None, [None]], "notes": [[1, {"on": "1969-12-31"}], [2, None]]},
            None,
            {"grid": None, "notes": []},
        ],
    },
    {"point": {"x": None, "label": None}, "numbers": [], "counts": [], "deep": []},
    {"point": None, "numbers": None, "counts": None, "deep": None},
    {
        "point": {"x": "nan", "label": ""},
        "numbers": [None],
        "counts": [["", 0]],
        "deep": [{"grid": [], "notes": [[-1, {"on": None}]]}],
    },
]


def column_name(type_):
    return "c_" + "".join(letter if letter.isalnum() else "_" for letter in type_).rstrip("_")


def types_of(version, *engines):
    """The primitive types of this format version that all these engines have."""
    lacking = set().union(*(engine.lacks for engine in engines))
    lacking |= SINCE_VERSION_3 if version < 3 else set()
    return [type_ for type_ in VALUES if kind(type_) not in lacking]


def schema_of(types):
    return columns({"id": "int"} | {column_name(type_): type_ for type_ in types}, required={"id"})


def rows_of(types):
    """Row N holds each type's value N, and the last holds NULLs."""
    rows = [{column_name(t): VALUES[t][index] for t in types} for index in range(7)]
    return numbered([*rows, dict.fromkeys(rows[0])])


def numbered(rows, first=0):
    return [{"id": number} | row for number, row in enumerate(rows, first)]


MERGE_ON_READ = {f"write.{verb}.mode": "merge-on-read" for verb in ("delete", "update", "merge")}
SIMPLE = struct_of(id="int", name="string")


def simple_rows(*ids):
    return [{"id": number, "name": f"name {number % 3}"} for number in ids]


def expected_matches(reader, types, positions):
    """Conditions on the rows of rows_of(), each with the ids that it holds for."""
    matches = {}
    for type_ in types:
        column, values = column_name(type_), VALUES[type_]
        ranks = [values.index(value) for value in values]
        matches[column, "IS NULL", None] = [7]
        for position in positions:
            value, rank = values[position], ranks[position]
            matches[column, "=", value] = [id_ for id_ in range(7) if ranks[id_] == rank]
            if type_ in reader.misorders:
                continue
            matches[column, "<", value] = [id_ for id_ in range(7) if ranks[id_] < rank]
            matches[column, ">=", value] = [id_ for id_ in range(7) if ranks[id_] >= rank]
    return matches
