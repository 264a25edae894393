"""Runs `serac follow` on the table db.t."""

import json
import subprocess
import time
from contextlib import contextmanager

SECONDS = 120


def followed(serac, *arguments):
    """The rows that it prints up to the current end."""
    done = serac.run("follow", "db.t", "--stop-at-end", *arguments)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def refusal(serac, *arguments, status=1):
    done = serac.run("follow", "db.t", "--stop-at-end", *arguments)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    return done.stderr


@contextmanager
def following(serac, *arguments, stdout=subprocess.PIPE):
    """Yields the process once it has chosen where to start, and kills it afterwards."""
    with subprocess.Popen(
        serac.command("follow", "db.t", "--poll-interval", "20ms", *arguments),
        cwd=serac.warehouse.parent,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            assert any("Following db.t" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def wait_until(holds):
    deadline = time.monotonic() + SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def replayed(changes):
    """The rows by id that a consumer holds after these changes."""
    rows = {}
    for change in changes:
        if change["_change_type"] == "DELETE":
            rows.pop(change["id"], None)
        else:
            rows[change["id"]] = {name: change[name] for name in change if name[0] != "_"}
    return rows
