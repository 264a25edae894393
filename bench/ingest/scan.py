"""A scan of a table as ingest's upkeep leaves it, beside the same rows fully compacted."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bench.change import scan_in_turns
from bench.contenders import Contender, Worker
from bench.duck import current_snapshot, metadata_location
from bench.folders import scratch
from bench.ingest.serac_job import ingesting
from bench.ingest.stream import OrderStream
from bench.load import check_table
from bench.options import Options
from bench.report import Case, print_target

COMMITS = 200
UPDATES_IN_A_COMMIT = 5_000
INTERVAL = "250ms"
ALLOWED = 1.3
REWRITE = "CALL system.rewrite_data_files('bench.orders', options => map('rewrite-all', 'true'))"


def upsert(options: Options, updates: OrderStream, warehouse: Path) -> str:
    """Stops the job at its last commit, so that upkeep gets no time to tidy up afterwards."""
    with ingesting(options, updates, warehouse, f"--commit-interval={INTERVAL}") as job:
        while len(job.commits) < COMMITS:
            updates.send(options.scaled(UPDATES_IN_A_COMMIT))
            job.wait_until(lambda: job.records >= updates.sent)
        job.stop()
    return f"{updates.sent:,} updates in {len(job.commits)} commits; {job.upkeep()}"


def compact_a_copy(warehouse: Path, copy: Path) -> None:
    """Only the catalog is copied: a compaction deletes none of the files that the two share."""
    with (
        closing(sqlite3.connect(warehouse / "catalog.db")) as source,
        closing(sqlite3.connect(copy / "catalog.db")) as target,
    ):
        source.backup(target)
    with Worker(Contender.SERAC) as worker:
        worker.ask("open", copy)
        worker.ask("call", REWRITE)


def layout(warehouse: Path) -> str:
    totals = current_snapshot(metadata_location(warehouse))["summary"]
    kinds = ("data-files", "records", "delete-files", "position-deletes")
    return ", ".join(
        f"{kind.replace('-', ' ')}: {int(totals[f'total-{kind}']):,}" for kind in kinds
    )


def run(options: Options, inserts: OrderStream) -> None:
    kept = Case(f"Ingest scan: {inserts.keys:,} rows after {COMMITS} upsert commits")
    compacted = Case("Ingest scan: the same rows, compacted")
    updates = OrderStream(inserts.kafka, inserts.keys, first=inserts.sent)
    with scratch() as copy:
        # Nested, as both keep their files here, and DuckDB's worker looks for some in each.
        warehouse = copy / "ingested"
        with ingesting(options, inserts, warehouse, "--key=id", "--stop-at-end") as job:
            job.wait_for_exit()
        history = upsert(options, updates, warehouse)
        compact_a_copy(warehouse, copy)
        expected = updates.expected()
        for table in (warehouse, copy):
            check_table(Contender.SERAC, table, expected)
        scan_in_turns(options, [(compacted, copy), (kept, warehouse)])
        print(f"- {history}.\n- As left: {layout(warehouse)}.\n- Compacted: {layout(copy)}.")
    if kept.serac and compacted.serac:
        ratio = kept.serac.seconds / compacted.serac.seconds
        target = f"within {ALLOWED}x of the compacted table"
        print_target(target, f"{ratio:.2f}x its time", ratio <= ALLOWED)
