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
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT / "src", ROOT / "include", ROOT / "tests", ROOT / "fuzz"]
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


def sources_of(file: Path) -> list[Path]:
    """The files of one of the build's batches, or else the file itself."""
    if file.suffix != ".cxx":
        return [file]
    return [Path(name) for name in OWN_INCLUDE.findall(file.read_text())]


def join(sources: list[Path]) -> tuple[str, list[str]]:
    """One text, since some checks look at the main file alone, and where each line came from."""
    lines: list[str] = []
    places: list[str] = []
    for source in sources:
        included = {line for line in lines if line.startswith("#include")}
        for number, line in enumerate(source.read_text().splitlines(), 1):
            lines.append("" if line in included else line)
            places.append(f"{source}:{number}:")
    return "\n".join(lines) + "\n", places


def findings(sources: list[Path], command: str) -> str:
    compiler, *arguments = shlex.split(command)
    # With a constexpr unique_ptr, clang wants types that DuckDB's headers complete only later.
    flags = [*standard_library_flags(compiler), "-w", "-D_GLIBCXX23_CONSTEXPR="]
    flags += arguments[: arguments.index("-o")]
    text, places = join(sources)
    first = str(sources[0])
    with TemporaryDirectory() as folder:
        joined, overlay = Path(folder, "joined.cpp"), Path(folder, "overlay.json")
        joined.write_text(text)
        # In the first file's place, it finds that folder's headers and settings.
        root = {"type": "file", "name": first, "external-contents": str(joined)}
        mapping = {"version": 0, "use-external-names": False, "roots": [root]}
        overlay.write_text(json.dumps(mapping))
        options = ["--quiet", "--experimental-custom-checks", f"--vfsoverlay={overlay}"]
        run = subprocess.run(
            ["clang-tidy", *options, first, "--", *flags], capture_output=True, text=True
        )
    report = (run.stdout or run.stderr or "clang-tidy failed") if run.returncode else ""
    return re.sub(rf"{re.escape(first)}:(\d+):", lambda line: places[int(line[1]) - 1], report)


def passes(sources: list[Path], command: str) -> bool:
    # Outside headers are covered by the command, which names the pinned environment.
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode())
    digest.update(sys.prefix.encode())
    folders = [folder for folder in sources[0].parents if folder.is_relative_to(ROOT)]
    settings = filter(Path.exists, (folder / ".clang-tidy" for folder in folders))
    for path in [*settings, *sorted(frozenset().union(*map(with_own_headers, sources)))]:
        digest.update(path.read_bytes())
    verdict = PASSED / digest.hexdigest()
    if verdict.exists():
        return True
    if report := findings(sources, command):
        print(report, flush=True)
        return False
    verdict.touch()
    return True


def main(arguments: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    wanted = [Path(argument).resolve() for argument in arguments] or [ROOT]
    batches, commands = [], []
    for entry in entries:
        sources = sources_of(Path(entry["file"]))
        if any(source.is_relative_to(path) for source in sources for path in wanted):
            batches.append(sources)
            commands.append(entry["command"])
    with ThreadPoolExecutor(int(os.environ.get("SERAC_JOBS", os.cpu_count() or 1))) as pool:
        failures = list(pool.map(passes, batches, commands)).count(False)
    print(f"clang-tidy: {failures} of {len(batches)} batches of files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
