"""The rows that all benchmarks but plan use: orders of a shop, the same on every machine."""

from pathlib import Path

from bench.duck import connect_duckdb
from bench.folders import cached

ROWS_PER_FILE = 10_000_000
FIRST_ID = 1_000_000_000
ID_STEP = 3
CUSTOMERS = 2_000_000
COUNTRIES = [
    "United States",
    "Germany",
    "United Kingdom",
    "France",
    "Japan",
    "Canada",
    "Brazil",
    "India",
    "Australia",
    "Spain",
    "Mexico",
    "Sweden",
]
STATUSES = ["delivered", "shipped", "paid", "open", "returned"]
DOMAINS = ["example.com", "example.org", "example.net"]


def uniform(stream: int) -> str:
    """From 0 up to 1, and unrelated to the other streams."""
    return f"(hash(i * 16 + {stream}) % 1000000007 / 1000000007)"


def skewed_choice(values: list[str], stream: int) -> str:
    return f"{values}[1 + floor({uniform(stream)} ** 2 * {len(values)})::int]"


# The SQL of each column, from the row's number i. There is about one order a second.
COLUMNS = {
    "id": f"{FIRST_ID} + i * {ID_STEP}",
    "ordered_at": f"timestamp '2025-01-01' + to_milliseconds(i * 1000 + {uniform(0)} * 999)",
    "customer_id": f"({uniform(1)} * {CUSTOMERS})::int",
    "quantity": f"(1 + {uniform(2)} ** 3 * 20)::int",
    "weight": f"round({uniform(3)} * 50, 3)",
    "amount": f"(1 + {uniform(4)} ** 3 * 2000)::decimal(12, 2)",
    "country": skewed_choice(COUNTRIES, 5),
    "status": skewed_choice(STATUSES, 6),
    "email": f"left(md5(i::varchar), 8 + i % 7) || '@' || {skewed_choice(DOMAINS, 7)}",
}


def id_of_row(row: int) -> int:
    return FIRST_ID + row * ID_STEP


def select_orders(row_numbers: str) -> str:
    columns = ", ".join(f"{sql} AS {name}" for name, sql in COLUMNS.items())
    return f"SELECT {columns} FROM {row_numbers} AS t(i)"


def write_orders(file: Path, first_row: int, rows: int) -> None:
    # Java's reader finds columns by field id.
    field_ids = {name: number for number, name in enumerate(COLUMNS, 1)}
    with connect_duckdb() as connection:
        connection.execute(
            f"COPY ({select_orders(f'range({first_row}, {first_row + rows})')}) "
            f"TO ? (FORMAT parquet, COMPRESSION snappy, FIELD_IDS {field_ids})",
            [str(file)],
        )


def orders_file(first_row: int = 0, rows: int = ROWS_PER_FILE) -> Path:
    name = "orders.parquet"
    folder = cached(
        f"orders-{first_row}-{rows}", lambda to: write_orders(to / name, first_row, rows)
    )
    return folder / name
