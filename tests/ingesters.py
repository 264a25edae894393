"""Runs `serac ingest` into the table db.t."""

import json
import re
import subprocess
import tempfile
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.followers import SECONDS, wait_until


def lines(*records):
    return "".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records)


def arguments_for(source, arguments):
    stops = ["--stop-at-end"] if str(source).startswith("kafka:") else []
    return ["--from", source, "--into", "db.t", *stops, *arguments]


def ingest(serac, source, *arguments, **options):
    """Up to the source's end. Returns the log."""
    done = serac.run("ingest", *arguments_for(source, arguments), **options)
    assert done.returncode == 0, done.stderr
    return done.stderr


def piped(serac, records, *arguments):
    return ingest(serac, "-", *arguments, input=lines(*records))


def refusal(serac, source, *arguments, status=1, **options):
    done = serac.run("ingest", *arguments_for(source, arguments), **options)
    assert done.returncode == status, done.stderr
    return done.stderr.splitlines()[-1]


def rows(serac, query="FROM db.t"):
    return serac.tuples(f"{query} ORDER BY ALL")


def types(serac):
    """By column, as the table's latest metadata file has them."""
    latest = max((serac.warehouse / "db/t/metadata").glob("*.metadata.json"))
    fields = json.loads(latest.read_text())["schemas"][-1]["fields"]
    return {field["name"]: field["type"] for field in fields}


def summaries(serac):
    found = serac.sql("SELECT summary FROM db.t.snapshots ORDER BY committed_at")
    return [row["summary"] for row in found]


@dataclass(frozen=True)
class Job:
    process: subprocess.Popen
    log_file: Path

    def log(self):
        return self.log_file.read_text()

    def wait_for(self, text, times=1):
        def is_logged():
            has_ended = self.process.poll() is not None
            found = self.log().count(text) >= times
            assert found or not has_ended, self.log()
            return found

        wait_until(is_logged)

    def committed(self):
        return sum(map(int, re.findall(r"Committed (\d+) record", self.log())))

    def wait_for_records(self, number):
        def has_them():
            assert self.process.poll() is None, self.log()
            return self.committed() >= number

        wait_until(has_them)

    def metrics(self):
        url = re.search(r"Metrics are at (\S+)", self.log())[1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            found = re.findall(r"^serac_ingest_(\w+){.*} (\S+)$", reply.read().decode(), re.M)
        return {name: float(value) for name, value in found}

    def stop(self):
        self.process.terminate()
        assert self.process.wait(SECONDS) == 0, self.log()


@contextmanager
def ingesting(serac, source, *arguments, interval="20ms", **options):
    """Yields the job once it has claimed its source, and kills it afterwards."""
    command = ["--from", source, "--into", "db.t", "--commit-interval", interval, *arguments]
    folder = serac.warehouse.parent
    with (
        tempfile.NamedTemporaryFile(dir=folder) as log,
        subprocess.Popen(
            serac.command("ingest", *command), cwd=folder, stderr=log, **options
        ) as process,
    ):
        try:
            job = Job(process, Path(log.name))
            job.wait_for(" into db.t")
            yield job
        finally:
            process.kill()
