"""Runs the built program on temporary warehouses."""

import json
import sqlite3  # noqa: F401 (before a wheel loads a libstdc++ too old for it)
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.program import PROGRAM

TIMEOUT_SECONDS = 300

pytest.register_assert_rewrite("tests.interop.twins")


@dataclass(frozen=True)
class Serac:
    """The program, bound to one warehouse and run in the folder that holds it."""

    warehouse: Path
    program: Path = PROGRAM

    def command(self, subcommand, *arguments):
        """The command line, for tests that start the process themselves."""
        return [
            str(part)
            for part in (self.program, subcommand, "--warehouse", self.warehouse, *arguments)
        ]

    def run(self, subcommand, *arguments, **options):
        """Returns the completed process, failed or not. Options go to subprocess.run."""
        defaults = {
            "capture_output": True,
            "encoding": "utf-8",
            "timeout": TIMEOUT_SECONDS,
            "cwd": self.warehouse.parent,
        }
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run(self.command(subcommand, *arguments), **(defaults | options))

    def sql(self, text, *arguments):
        """Runs statements that must succeed, and returns their rows as dictionaries."""
        done = self.run("sql", "--format", "jsonl", *arguments, text)
        assert done.returncode == 0, f"exit {done.returncode}: {done.stderr}\nfrom: {text}"
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    def tuples(self, text, *arguments):
        """As sql(), with each row as a tuple."""
        return [tuple(row.values()) for row in self.sql(text, *arguments)]

    def error(self, text, *arguments):
        """Runs statements that must fail without crashing, and returns the message."""
        done = self.run("sql", *arguments, text)
        assert 0 < done.returncode < 126, f"exit {done.returncode}: {done.stderr}\nfrom: {text}"
        return done.stderr


@pytest.fixture(scope="session")
def new_serac(tmp_path_factory):
    """Makes a Serac with an empty warehouse, for fixtures that outlive one test."""
    return lambda: Serac(tmp_path_factory.mktemp("serac") / "warehouse")


@pytest.fixture
def serac(tmp_path):
    """A Serac whose warehouse, tmp_path/warehouse, does not exist yet."""
    return Serac(tmp_path / "warehouse")
