"""Sixteen processes append to and update one table, while some are killed."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from pyiceberg.catalog.sql import SqlCatalog

WRITERS = 16
VICTIMS = 6
ROUNDS = 4
COUNTERS = 2
ROWS_PER_APPEND = 3


@dataclass
class Writer:
    """Appends rows of its own, and signs a shared counter as it adds one to it, in turns."""

    number: int
    acknowledged: set = field(default_factory=set)
    errors: str = ""
    exit_code: int | None = None

    def steps(self):
        return [f"{self.number}.{step}" for step in range(2 * ROUNDS)]

    def statement(self, step, name):
        if step % 2 == 0:
            return f"INSERT INTO db.t SELECT NULL, range, '{name}' FROM range({ROWS_PER_APPEND})"
        counter = (self.number + step // 2) % COUNTERS
        return f"UPDATE db.t SET n = n + 1, note = note || ' {name}' WHERE counter = {counter}"

    def script(self):
        """The query after each statement tells that it has committed."""
        return "".join(
            f"{self.statement(step, name)}; SELECT '{name}' AS done;"
            for step, name in enumerate(self.steps())
        )

    def run(self, serac, is_victim):
        chance = random.Random(self.number)
        last_heard = self.steps()[chance.randrange(ROUNDS)] if is_victim else None
        command = serac.command("sql", "--format", "jsonl", self.script())
        pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, text=True, **pipes) as process:
            for line in process.stdout:
                name = json.loads(line)["done"]
                self.acknowledged.add(name)
                if name == last_heard:
                    if self.number % 2:
                        time.sleep(chance.uniform(0, 0.02))
                    else:
                        wait_for_commit_to_start(process)
                    process.kill()
            self.errors = process.stderr.read()
        self.exit_code = process.returncode


def wait_for_commit_to_start(process):
    """Until the process is in the queue and has a file of metadata open."""
    descriptors = Path(f"/proc/{process.pid}/fd")
    while process.poll() is None:
        with contextlib.suppress(OSError):
            targets = [os.readlink(entry) for entry in descriptors.iterdir()]
            if any(target.endswith("catalog.db-queue") for target in targets) and any(
                "/metadata" in target for target in targets
            ):
                return
        time.sleep(0.0005)


@pytest.mark.parametrize(
    ("mode", "version"), [("copy-on-write", 2), ("merge-on-read", 2), ("merge-on-read", 3)]
)
def test_nothing_is_lost_or_there_twice(serac, mode, version):
    serac.sql(
        "CREATE NAMESPACE db; CREATE TABLE db.t (counter int, n long, note string)"
        f" TBLPROPERTIES ('format-version' = '{version}', 'write.update.mode' = '{mode}');"
        f"INSERT INTO db.t SELECT range, 0, '' FROM range({COUNTERS})"
    )
    writers = [Writer(number) for number in range(WRITERS)]
    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(lambda writer: writer.run(serac, writer.number < VICTIMS), writers))

    for writer in writers[VICTIMS:]:
        assert writer.exit_code == 0, writer.errors
        assert writer.acknowledged == set(writer.steps())
    for writer in writers[:VICTIMS]:
        assert writer.exit_code in (0, -signal.SIGKILL), writer.errors
    assert any(writer.exit_code == -signal.SIGKILL for writer in writers)

    rows = serac.tuples("FROM db.t")
    counters = [row for row in rows if row[0] is not None]
    assert sorted(counter for counter, _, _ in counters) == list(range(COUNTERS))
    assert all(n == len(note.split()) for _, n, note in counters)
    signed = [name for _, _, note in counters for name in note.split()]
    appended = Counter((note, n) for counter, n, note in rows if counter is None)
    names = {name for name, _ in appended}
    assert appended == Counter((name, n) for name in names for n in range(ROWS_PER_APPEND))
    committed = [*signed, *names]
    for writer in writers:
        # A killed writer may have committed one statement more than it told of.
        own = sorted(name for name in committed if name in writer.steps())
        told = len(writer.acknowledged)
        assert own in (writer.steps()[:told], writer.steps()[: told + 1])
    assert serac.tuples("SELECT count(*) FROM db.t.snapshots") == [(1 + len(committed),)]

    peer = SqlCatalog("default", uri=f"sqlite:///{serac.warehouse}/catalog.db")
    seen = peer.load_table("db.t").scan().to_arrow().to_pylist()
    assert Counter(tuple(row.values()) for row in seen) == Counter(rows)
