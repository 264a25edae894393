"""Loading tables from `serac serve` and committing to them, beside Java's REST server."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from bench.contenders import BenchmarkError, Contender
from bench.folders import scratch
from bench.options import Options
from bench.report import MB, print_target
from tests.program import PROGRAM
from tests.services.harness.java_rest import start_java_rest
from tests.services.harness.postgres import start_postgres
from tests.services.harness.processes import http
from tests.services.harness.serac_server import start_serac_server

TABLES = 64
SNAPSHOTS = 100  # as in rest_clients.cpp
COLUMNS = 20
RUN_SECONDS = 3
# Java's compiler needs this long to bring its throughput to a plateau.
WARM_UP_SECONDS = {Contender.SERAC: 3, Contender.JAVA: 40}
CASES = [(job, clients) for job in ("load", "commit") for clients in (1, TABLES)]
# As Serac has it while it serves.
SQLITE_SETTINGS = "journal_mode=WAL&synchronous=FULL&busy_timeout=30000"
HEADERS = {"Authorization": "Bearer bench", "Content-Type": "application/json"}


@dataclass(frozen=True)
class Server:
    uri: str
    pid: int
    warehouse: Path

    @property
    def manifest_list(self) -> str:
        return f"file://{self.warehouse}/bench/snap-0-1-8a5c4a6e-3a0f-4d52-9c0e-5b1f0e7d2c11.avro"

    def call(self, path: str, body: object = None) -> Any:
        text = None if body is None else json.dumps(body).encode()
        return json.loads(http(f"{self.uri}/v1/namespaces{path}", text, HEADERS))

    def newest(self, table: int) -> int:
        metadata = self.call(f"/bench/tables/t{table}")["metadata"]
        if len(metadata["snapshots"]) != SNAPSHOTS:
            raise BenchmarkError(f"a table has {len(metadata['snapshots'])} snapshots")
        return int(metadata["current-snapshot-id"])

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024


@contextmanager
def started(contender: Contender, database: str) -> Iterator[Server]:
    """Both may hold 8 connections to PostgreSQL. SQLite has one writer, so Java gets one."""
    with ExitStack() as stack:
        folder = stack.enter_context(scratch())
        warehouse = folder / "warehouse"
        uri, clients = f"jdbc:sqlite:{folder}/catalog.db?{SQLITE_SETTINGS}", "1"
        if database == "PostgreSQL":
            uri, clients = stack.enter_context(start_postgres()).jdbc_uri, "8"
        if contender is Contender.JAVA:
            java = stack.enter_context(start_java_rest(warehouse, uri, {"clients": clients}))
            yield Server(java.uri, java.pid, warehouse)
        else:
            serac = stack.enter_context(start_serac_server(warehouse, {"uri": uri}, token="bench"))
            yield Server(serac.uri, serac.child.pid, warehouse)


def creation(name: str) -> dict[str, object]:
    fields = [
        {"id": id, "name": f"column_{id}", "type": "string", "required": False}
        for id in range(1, COLUMNS + 1)
    ]
    return {"name": name, "schema": {"type": "struct", "fields": fields}}


def commit_of(server: Server, ids: range) -> dict[str, object]:
    updates = [{"action": "add-snapshot", "snapshot": snapshot(server, id)} for id in ids]
    head = {
        "action": "set-snapshot-ref",
        "ref-name": "main",
        "type": "branch",
        "snapshot-id": ids[-1],
    }
    return {"requirements": [], "updates": [*updates, head]}


def create_tables(server: Server) -> None:
    server.call("", {"namespace": ["bench"]})
    for table in range(TABLES):
        server.call("/bench/tables", creation(f"t{table}"))
        server.call(f"/bench/tables/t{table}", commit_of(server, range(1, SNAPSHOTS + 1)))


def snapshot(server: Server, id: int) -> dict[str, object]:
    counts = ["added-data-files", "added-records", "added-files-size", "total-data-files"]
    counts += ["total-records", "total-files-size", "total-delete-files"]
    return {
        "snapshot-id": id,
        **({"parent-snapshot-id": id - 1} if id > 1 else {}),
        "sequence-number": id,
        "timestamp-ms": time.time_ns() // 1_000_000,
        "manifest-list": server.manifest_list,
        "schema-id": 0,
        "summary": {"operation": "append", **dict.fromkeys(counts, str(id))},
    }


def requests_a_second(server: Server, job: str, clients: int, seconds: int) -> float:
    before = [server.newest(table) for table in range(clients)]
    port = urlsplit(server.uri).port
    command = [PROGRAM.with_name("bench_rest_clients"), port, job, seconds, server.manifest_list]
    taken, *lines = subprocess.check_output([*map(str, command + before)], text=True).splitlines()
    total = 0
    for table, line in enumerate(lines):
        successes, refusals = map(int, line.split())
        landed = server.newest(table) - before[table]
        if refusals or landed != (successes if job == "commit" else 0):
            raise BenchmarkError(f"{successes} successes, {refusals} refusals, {landed} landed")
        total += successes
    return total / float(taken)


def measure(contender: Contender, database: str, runs: int) -> tuple[list[float], int]:
    with started(contender, database) as server:
        create_tables(server)
        for job in ("commit", "load"):
            requests_a_second(server, job, TABLES, WARM_UP_SECONDS[contender])
        rates = [
            median(requests_a_second(server, *case, RUN_SECONDS) for _ in range(runs))
            for case in CASES
        ]
        return rates, server.peak_bytes()


def run(options: Options) -> None:
    for database in ("SQLite", "PostgreSQL"):
        title = f"Serve from {database}"
        if not options.wants(title):
            continue
        contenders = options.among(Contender.SERAC, Contender.JAVA)
        results = {one: measure(one, database, options.runs or 3) for one in contenders}
        names = [f"{job}s a second, {clients} at once" for job, clients in CASES]
        print(f"\n### {title}\n\n| | {' | '.join(names)} | Peak memory |\n|---|{'--:|' * 5}")
        for contender, (rates, peak) in results.items():
            cells = [contender.label, *(f"{rate:,.0f}" for rate in rates), f"{peak / MB:.0f} MB"]
            print(f"| {' | '.join(cells)} |")
        print(flush=True)
        if len(results) == 2:
            (ours, peak), (theirs, _) = results.values()
            for name, serac, java in zip(names, ours, theirs, strict=True):
                print_target(f"5x Java's {name}", f"{serac / java:.1f}x", serac >= 5 * java)
            print_target("under 100 MB", f"{peak / MB:.0f} MB", peak < 100 * MB)
