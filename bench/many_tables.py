"""`serac serve` with 14,000 tables: what one request costs, and the memory that it all takes."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import quantiles
from urllib.parse import urlsplit

from bench.contenders import BenchmarkError, Contender
from bench.folders import scratch
from bench.options import Options
from bench.report import MB, duration
from bench.serve import HEADERS, SNAPSHOTS, Server, commit_of, creation
from tests.services.harness.postgres import start_postgres
from tests.services.harness.serac_server import start_serac_server

TABLES = 14_000
TABLES_PER_NAMESPACE = 100
COMMITS = 2_000

# A path below /v1/namespaces, a body to POST, and what the reply must hold.
type Request = tuple[str, object, str]


def measure(server: Server, job: str, requests: Iterable[Request]) -> None:
    """One client, on one connection."""
    connection = HTTPConnection(urlsplit(server.uri).netloc)
    times = []
    for path, body, expected in requests:
        text = None if body is None else json.dumps(body).encode()
        start = time.perf_counter()
        connection.request("POST" if text else "GET", f"/v1/namespaces{path}", text, HEADERS)
        reply = connection.getresponse().read()
        times.append(time.perf_counter() - start)
        if expected.encode() not in reply:
            raise BenchmarkError(f"{job}: {path} lacks {expected}: {reply[:300]!r}")
    cuts = quantiles(times * 2, n=100)
    figures = [duration(seconds) for seconds in (cuts[49], cuts[98], sum(times))]
    peak = f"{server.peak_bytes() / MB:,.0f} MB"
    print(f"| {job} | {len(times):,} | {' | '.join(figures)} | {peak} |", flush=True)


def head_is(snapshot_id: int) -> str:
    return f'"current-snapshot-id":{snapshot_id},'


@contextmanager
def serving(warehouse: Path, settings: dict[str, str]) -> Iterator[Server]:
    with start_serac_server(warehouse, settings, token="bench") as serac:
        yield Server(serac.uri, serac.child.pid, warehouse)


def measure_all(warehouse: Path, uri: str, count: int) -> None:
    names = [(f"n{table // TABLES_PER_NAMESPACE}", f"t{table}") for table in range(count)]
    spaces = dict(names)
    paths = [f"/{space}/tables/{name}" for space, name in names]
    Random(0).shuffle(paths)
    loads = [(path, None, head_is(SNAPSHOTS)) for path in paths]
    with serving(warehouse, {"uri": uri}) as server:
        for space in spaces:
            server.call("", {"namespace": [space]})
        creations = (
            (
                f"/{space}/tables",
                creation(name) | {"location": f"{warehouse}/{space}/{name}"},
                "table-uuid",
            )
            for space, name in names
        )
        measure(server, "create, at a given location", creations)
        history = range(1, SNAPSHOTS + 1)
        fills = ((path, commit_of(server, history), head_is(SNAPSHOTS)) for path in paths)
        measure(server, f"commit {SNAPSHOTS} snapshots", fills)
    with serving(warehouse, {"uri": uri, "serac.memory-limit": "1GiB"}) as server:
        measure(server, "load, limited to 1 GiB", loads)
    with serving(warehouse, {"uri": uri}) as server:
        lists = ((f"/{space}/tables", None, f'"{last}"') for space, last in spaces.items())
        measure(server, "list a namespace", lists)
        measure(server, "load, after a restart", loads)
        measure(server, "load again", loads)
        one = range(SNAPSHOTS + 1, SNAPSHOTS + 2)
        commits = ((path, commit_of(server, one), head_is(one[0])) for path in paths[:COMMITS])
        measure(server, "commit one snapshot", commits)
        more = ((f"/{space}/tables", creation("more"), "table-uuid") for space in spaces)
        measure(server, "create, where the server chooses", more)


def run(options: Options) -> None:
    count = options.scaled(TABLES)
    for database in ("SQLite", "PostgreSQL"):
        title = f"{count:,} tables in {database}"
        if not options.wants(title) or Contender.SERAC not in options.only:
            continue
        print(f"\n### {title}\n\n| | Requests | Median | 99th percentile | All | Peak memory |")
        print("|---|--:|--:|--:|--:|--:|")
        with scratch() as folder, ExitStack() as stack:
            uri = f"sqlite:///{folder}/catalog.db"
            if database == "PostgreSQL":
                uri = stack.enter_context(start_postgres()).jdbc_uri
            measure_all(folder / "warehouse", uri, count)
