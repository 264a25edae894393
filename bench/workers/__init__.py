"""The peers' sides of the benchmarks. bench/contenders.py describes the requests they serve."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping

type Cells = Iterable[object] | None

MERGE = (
    "MERGE INTO {table} t USING {changes} s ON t.id = s.id "
    "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
)


def parse_settings(pairs: Iterable[str]) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in pairs)


def serve(operations: Mapping[str, Callable[..., Cells]]) -> None:
    for line in sys.stdin:
        name, *arguments = line.removesuffix("\n").split("\t")
        start = time.perf_counter()
        cells = list(operations[name](*arguments) or ())
        print(time.perf_counter() - start, *cells, sep="\t", flush=True)
