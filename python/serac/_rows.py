from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

from serac import _native
from serac._errors import InvalidError

if TYPE_CHECKING:
    import duckdb
    import pandas
    import polars
    import pyarrow


class ArrowStream(Protocol):
    """A pyarrow table, batch or reader, a Polars or pandas frame, a DuckDB relation, a scan."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def _from_pandas(frame: pandas.DataFrame) -> pyarrow.Table:
    import pyarrow

    # A level without a name holds only the places that the rows once had.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    for name, kind in frame.dtypes.items():
        if str(kind).startswith("period"):
            raise InvalidError(f"the column {name} holds periods; convert it with to_timestamp()")
    return pyarrow.Table.from_pandas(frame, preserve_index=False)


def as_stream(rows: ArrowStream) -> ArrowStream:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(rows, pandas.DataFrame):
        rows = _from_pandas(rows)
    if hasattr(rows, "__dask_graph__"):
        raise TypeError("a Dask frame goes to serac.dask.write_table()")
    if not hasattr(rows, "__arrow_c_stream__"):
        raise TypeError(
            "rows come as a table of pyarrow, Polars, pandas or DuckDB, or anything else with "
            f"__arrow_c_stream__(), not as {type(rows).__name__}"
        )
    return rows


class Readable(ABC):
    """Rows for any library that takes Arrow. Each method needs only its own library."""

    @abstractmethod
    def _open(self) -> _native.Stream: ...

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._open().export_stream()

    def __arrow_c_schema__(self) -> object:
        return self._open().export_schema()

    def to_arrow(self) -> pyarrow.Table:
        import pyarrow

        return self._read(lambda rows: pyarrow.RecordBatchReader.from_stream(rows).read_all())

    def to_arrow_batch_reader(self) -> pyarrow.RecordBatchReader:
        """Batches are decoded as they are pulled, so memory stays flat."""
        import pyarrow

        stream = self._open()
        reader = pyarrow.RecordBatchReader.from_stream(Rows(stream))

        def batches() -> Iterator[pyarrow.RecordBatch]:
            try:
                yield from reader
            except Exception:
                stream.rethrow_failure()
                raise

        return pyarrow.RecordBatchReader.from_batches(reader.schema, batches())

    def to_pandas(self, **options: Any) -> pandas.DataFrame:
        """Takes the options of pyarrow's Table.to_pandas()."""
        return self.to_arrow().to_pandas(**options)

    def to_polars(self) -> polars.DataFrame:
        import polars

        return self._read(polars.DataFrame)

    def to_duckdb(
        self, table_name: str, connection: duckdb.DuckDBPyConnection | None = None
    ) -> duckdb.DuckDBPyConnection:
        """Registers the rows as a view, which reads them when it is queried."""
        import duckdb

        return (connection or duckdb.connect()).register(table_name, self)

    def _read[T](self, take: Callable[[Rows], T]) -> T:
        stream = self._open()
        try:
            taken = take(Rows(stream))
        except Exception:
            stream.rethrow_failure()
            raise
        # A reader that took a failure for the end must not pass part of the rows for all.
        stream.rethrow_failure()
        return taken


class Rows(Readable):
    """A stream of rows, which can be read once."""

    def __init__(self, stream: _native.Stream) -> None:
        self._stream = stream

    def _open(self) -> _native.Stream:
        return self._stream
