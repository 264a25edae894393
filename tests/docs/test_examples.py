"""Runs the examples in README.md and docs/, and those in examples/.

Each page runs in a scratch folder of its own, block after block. A ```text block is the
standard output of the block before it if the last line of prose above it is "Output:".
"""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = PROJECT / "build" / "bin"
PAGES = [*PROJECT.glob("README.md"), *sorted(PROJECT.glob("docs/*.md"))]
CPP_EXAMPLES = sorted((PROJECT / "examples").glob("*.cpp"))
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int
    is_output: bool


def blocks_of(markdown):
    for fence in FENCE.finditer(markdown):
        indent, language, body = fence.groups()
        above = markdown[: fence.start()]
        yield Block(
            language=language,
            text="".join(line.removeprefix(indent) for line in body.splitlines(keepends=True)),
            line=above.count("\n") + 1,
            is_output=language == "text" and above.rstrip().split("\n")[-1].strip() == "Output:",
        )


def as_script(commands):
    """Leaves out what only makes sense in a checkout, which the scratch folder is not."""
    script = re.sub(r"^\./dev run\b", "serac", commands, flags=re.MULTILINE)
    return re.sub(r"^(\./dev|git)\b(.*\\\n)*.*\n", "", script, flags=re.MULTILINE)


def run(command, folder, script=""):
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ
        | {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(PROJECT / "build/python"),
        },
        input=script,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, f"{script or command}\nexit {done.returncode}: {done.stderr}"
    return done.stdout


def stripped_lines(text, strip=str.strip):
    return [strip(line) for line in text.strip("\n").split("\n")]


def is_quoted_from_an_example(code):
    quoted = "\n".join(stripped_lines(code))
    return any(quoted in "\n".join(stripped_lines(path.read_text())) for path in CPP_EXAMPLES)


def run_sql_blocks(blocks, folder):
    """Runs those up to the next ```sh block in one session, and returns the output of each."""
    ahead = takewhile(lambda block: block.language != "sh", blocks)
    scripts = [block.text for block in ahead if block.language == "sql"]
    divider = "\n;SELECT 'the next block' AS divider;\n"
    printed = run(["serac", "sql"], folder, divider.join(scripts))
    return printed.split(run(["serac", "sql"], folder, divider))


def run_python_blocks(blocks, folder):
    """Runs them all in one process, and returns the output of each."""
    scripts = [block.text for block in blocks if block.language == "python"]
    printed = run([sys.executable, "-"], folder, "print('the next block')\n".join(scripts))
    return printed.split("the next block\n")


def check_page(markdown, folder):
    blocks = list(blocks_of(markdown))
    sql_outputs = []
    python_outputs = []
    output = None
    for index, block in enumerate(blocks):
        if block.is_output:
            assert output is not None, f"line {block.line}: no example comes before this output"
            shown, printed = (stripped_lines(text, str.rstrip) for text in (block.text, output))
            assert shown == printed, f"line {block.line}: the example prints\n{output}"
        output = None
        if block.language == "sql":
            sql_outputs = sql_outputs or run_sql_blocks(blocks[index:], folder)
            output = sql_outputs.pop(0)
        elif block.language == "sh":
            output = run(["bash", "-euo", "pipefail", "-c", as_script(block.text)], folder)
        elif block.language == "python":
            python_outputs = python_outputs or run_python_blocks(blocks[index:], folder)
            output = python_outputs.pop(0)
        elif block.language == "cpp":
            assert is_quoted_from_an_example(block.text), f"line {block.line}: not in examples/"


@pytest.fixture
def scratch(tmp_path):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "bin").symlink_to(PROGRAMS)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, scratch):
    check_page(page.read_text(), scratch)


@pytest.mark.parametrize("source", CPP_EXAMPLES, ids=lambda source: source.name)
def test_compiled_example(source, scratch):
    assert run([PROGRAMS / f"example_{source.stem}"], scratch)


def test_tour_runs_twice(scratch):
    for _ in range(2):
        assert run(["serac", "sql", "-f", "examples/tour.sql"], scratch)


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```sql\nSELEKT 1;\n```\n", "exit 1"),
        ("```sql\nSELECT 1\n```\n```sql\nSELECT 77\n```\nOutput:\n```text\n2\n```\n", "77"),
        ("```sh\n./dev test\n./dev run sql 'FROM nowhere' | cat\n```\n", "nowhere"),
        ("```sh\necho 1\n```\n\nOutput:\n\n```text\n2\n```\n", "the example prints"),
        (
            "```python\nx = 5\n```\n```python\nprint(x)\n```\nOutput:\n```text\n2\n```\n",
            r"prints\s+5",
        ),
        ("```cpp\nnot_in_any_example();\n```\n", "not in examples/"),
    ],
)
def test_a_wrong_example_is_caught(markdown, complaint, scratch):
    with pytest.raises(AssertionError, match=complaint):
        check_page(markdown, scratch)
