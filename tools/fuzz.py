"""Runs fuzz targets one after another. Their inputs, logs and findings are kept in build/fuzz/."""

import argparse
import hashlib
import os
import re
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.fuzz_seeds import ROOT, all_seeds

WORK = ROOT / "build" / "fuzz"
FUZZER = ROOT / "build" / "asan" / "bin" / "fuzzer"
# For each target, the most bytes of an input, and the folders of src/ whose words it is told.
TARGETS = {
    "manifest": (12288, ["avro", "manifest"]),
    "metadata": (8192, ["spec"]),
    "parquet": (8192, []),
    "records": (4096, ["avro", "ingest/format", "ingest/rows", "text"]),
    "rest": (4096, ["server", "spec"]),
    "rows": (4096, ["avro", "datafile/avro", "migrate/text"]),
    "sql": (2048, ["sql/syntax", "expr", "spec"]),
    "values": (2048, ["spatial"]),
}
LIMITS = ["-timeout=25", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]
# Without the second, the few slow inputs take most of the time.
HABITS = ["-print_funcs=0", "-entropic_scale_per_exec_time=1"]
SEEDING_TESTS = ["catalog", "datafile", "maintain", "manifest", "modify", "sql", "types", "write"]
# Numbers at the ends of their types, which changing single digits seldom finds.
EDGES = [str(sign * 2**bits - 1) for bits in (31, 63, 127) for sign in (1, -1)]
EDGES += [str(-(2**31)), str(-(2**63)), "1e308", "1e-999999999"]


def gather_seeds() -> None:
    with TemporaryDirectory() as folder:
        keeping = {**os.environ, "TMPDIR": folder, "SERAC_KEEP_TEST_FILES": "1"}
        for name in SEEDING_TESTS:
            program = ROOT / "build" / "bin" / f"{name}_test"
            subprocess.run([program], env=keeping, stdout=subprocess.DEVNULL, check=False)
        for target, seed in all_seeds(Path(folder)):
            if len(seed) <= TARGETS[target][0]:
                (WORK / target / "seeds").mkdir(parents=True, exist_ok=True)
                (WORK / target / "seeds" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def dictionary_of(folders: list[str]) -> str:
    words = set(EDGES)
    for folder in folders:
        for source in (ROOT / "src" / folder).rglob("*.cpp"):
            words.update(re.findall(r'"([A-Za-z][\w.-]{1,50})"', source.read_text()))
    return "".join(f'"{word}"\n' for word in sorted(words))


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def finds_nothing(target: str, seconds: int) -> bool:
    most_bytes, folders = TARGETS[target]
    work = WORK / target
    (work / "corpus").mkdir(exist_ok=True)
    (work / "words").write_text(dictionary_of(folders))
    options = [f"-max_total_time={seconds}", f"-max_len={most_bytes}", "-dict=words", *LIMITS]
    settings = {
        "SERAC_FUZZ_TARGET": target,
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    before = processor_seconds()
    with (work / "log").open("w") as log:
        command = [str(FUZZER), *options, *HABITS, "corpus", "seeds"]
        run = subprocess.run(command, cwd=work, env=os.environ | settings, stderr=log, check=False)
    report = (work / "log").read_text(errors="replace")
    *_, last = re.finditer(r"\A|^#(\d+)\s.* cov: (\d+) .*", report, re.MULTILINE)
    spent = processor_seconds() - before
    print(f"{target}: {last[1]} inputs, {last[2]} edges, {spent:.0f} s of CPU", flush=True)
    if run.returncode != 0:
        print(report[last.end() :])
        print(f"To repeat it: SERAC_FUZZ_TARGET={target} {FUZZER} {work}/FILE", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    arguments = parser.parse_args()
    names = arguments.names or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    if not all((WORK / name / "seeds").exists() for name in names):
        gather_seeds()
    results = [finds_nothing(name, arguments.seconds) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
