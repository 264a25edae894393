"""Runs clang-tidy on the given C++ files, or on all, except those that passed as they are now."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT / "src", ROOT / "include", ROOT / "tests"]
PASSED = Path(os.environ["SERAC_CACHE"]) / "tidy"
OWN_INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@cache
def with_own_headers(file: Path) -> frozenset[Path]:
    found = {file}
    for name in OWN_INCLUDE.findall(file.read_text()):
        for folder in [file.parent, *INCLUDE_FOLDERS]:
            if (folder / name).exists():
                found |= with_own_headers(folder / name)
                break
    return frozenset(found)


@cache
def standard_library_flags(compiler: str) -> list[str]:
    """Points clang at the headers that the build's compiler uses."""

    def ask(flag: str) -> Path:
        return Path(subprocess.check_output([compiler, flag], text=True).strip())

    install = ask("-print-libgcc-file-name").parent
    library = install / "include" / "c++"
    folders = [library, library / install.parent.name, Path(compiler).parent.parent / "include"]
    return [f"--sysroot={ask('-print-sysroot')}", *(f"-isystem{folder}" for folder in folders)]


def passes(file: Path, command: str) -> bool:
    # Outside headers are covered by the command, which names the pinned environment.
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode())
    digest.update(sys.prefix.encode())
    settings = [folder / ".clang-tidy" for folder in file.parents if folder.is_relative_to(ROOT)]
    for path in [*filter(Path.exists, settings), *sorted(with_own_headers(file))]:
        digest.update(path.read_bytes())
    verdict = PASSED / digest.hexdigest()
    if verdict.exists():
        return True

    # With a constexpr unique_ptr, clang wants types that DuckDB's headers complete only later.
    flags = [*standard_library_flags(shlex.split(command)[0]), "-w", "-D_GLIBCXX23_CONSTEXPR="]
    options = ["--quiet", "--experimental-custom-checks", *(f"--extra-arg={x}" for x in flags)]
    run = subprocess.run(
        ["clang-tidy", *options, "-p", ROOT / "build", file], capture_output=True, text=True
    )
    if run.returncode:
        print(run.stdout or run.stderr, flush=True)
        return False
    verdict.touch()
    return True


def main(arguments: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    wanted = [Path(argument).resolve() for argument in arguments] or [ROOT]
    commands = {
        Path(entry["file"]): entry["command"]
        for entry in entries
        if any(Path(entry["file"]).is_relative_to(path) for path in wanted)
    }
    with ThreadPoolExecutor(int(os.environ.get("SERAC_JOBS", os.cpu_count() or 1))) as pool:
        failures = list(pool.map(passes, commands, commands.values())).count(False)
    print(f"clang-tidy: {failures} of {len(commands)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
