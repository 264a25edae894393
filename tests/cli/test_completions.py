import shlex
import subprocess

import pytest

from tests.program import PROGRAM


def script_for(shell):
    return subprocess.check_output([PROGRAM, "completions", shell], text=True)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("serac m", ["migrate", "maintain"]),
        ("serac --warehouse w in", ["ingest", "inspect"]),
        ("serac --ver", ["--version"]),
        ("serac load a.csv --par", ["--partition-by"]),
        ("serac sql --format ", ["table", "csv", "jsonl"]),
        # With nothing offered, bash completes the names of files.
        ("serac load ", []),
        ("serac sql --warehouse ", []),
    ],
)
def test_bash_completes(line, offered):
    words = line.split(" ")
    ask = f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}; "
    ask += "_serac; echo ${COMPREPLY[@]}"
    printed = subprocess.check_output(["bash", "-c", script_for("bash") + ask], text=True)
    assert printed.split() == offered


def test_another_shell_is_refused():
    done = subprocess.run([PROGRAM, "completions", "csh"], capture_output=True, text=True)
    assert done.returncode == 2 and "bash" in done.stderr
