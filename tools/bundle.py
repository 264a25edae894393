"""Makes installed programs and libraries run anywhere, by copying in the libraries that they need.

Run from the installation's prefix. Only the C library is left to the system.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

CERTIFICATES = b"/etc/ssl/certs/ca-certificates.crt"
# Where libraries look for things in the environment, and where a system keeps those instead.
SYSTEM_PATHS = {
    b"/ssl/cacert.pem": CERTIFICATES,
    b"/ssl/cert.pem": CERTIFICATES,
    b"/ssl/certs": b"/etc/ssl/certs",
    b"/share/terminfo": b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
    b"/share/zoneinfo": b"/usr/share/zoneinfo",
    b"/etc": b"/etc",
    b"": b"/nonexistent",
}


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True)


def needed_from(environment: Path, binaries: Iterable[Path]) -> dict[str, Path]:
    """The environment's libraries that the binaries load, however indirectly, by name."""
    found: dict[str, Path] = {}
    waiting = list(binaries)
    while waiting:
        for name in patchelf("--print-needed", waiting.pop()).split():
            if name not in found and (environment / "lib" / name).exists():
                found[name] = (environment / "lib" / name).resolve()
                waiting.append(found[name])
    return found


def private_name(name: str, library: Path) -> str:
    """A process holds one library of each name, and another package may have loaded its own."""
    with library.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return name.replace(".so", f"-{digest[:8]}.so", 1)


def keep_symbols_private(image: bytearray) -> None:
    """Turns GNU's unique symbols into weak ones.

    The loader merges unique symbols across the whole process, which would mix the state of our
    Arrow, DuckDB and C++ library with that of the other versions in pyarrow's and DuckDB's wheels.
    """
    dynamic_symbols, unique, weak, symbol_size = 11, 10, 2, 24
    (table,) = struct.unpack_from("<Q", image, 0x28)
    entry_size, count = struct.unpack_from("<HH", image, 0x3A)
    for section in range(table, table + count * entry_size, entry_size):
        _, kind, _, _, start, size = struct.unpack_from("<IIQQQQ", image, section)
        if kind == dynamic_symbols:
            for info in range(start + 4, start + size, symbol_size):
                if image[info] >> 4 == unique:
                    image[info] = weak << 4 | image[info] & 0xF


def forget_environment(image: bytearray, environment: Path) -> None:
    """Rewrites paths into the environment, in the room that conda leaves after them."""
    prefix = re.escape(bytes(environment))
    path = re.compile(prefix + b"(" + b"|".join(map(re.escape, SYSTEM_PATHS)) + b")")
    for found in list(re.finditer(prefix + rb"[^\0]*\0{1,64}", bytes(image))):
        text = path.sub(lambda part: SYSTEM_PATHS[part[1]], found[0].rstrip(b"\0"))
        if len(text) >= len(found[0]):
            sys.exit(f"bundle: there is no room for the path {text!r}")
        image[found.start() : found.end()] = text.ljust(len(found[0]), b"\0")


def read_system_terminals(image: bytearray) -> None:
    """Conda's ncurses finds xterm in a folder named 78, and a system has it in one named x."""
    image[:] = image.replace(b"%s/./%02x/%s\0", b"%s/./%c/%s\0\0\0")


def relink(binary: Path, names: dict[str, str], libraries: Path, environment: Path) -> None:
    needed = [name for name in patchelf("--print-needed", binary).split() if name in names]
    renames = [word for name in needed for word in ("--replace-needed", name, names[name])]
    if renames:
        patchelf(*renames, binary)
    # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH.
    folders = f"$ORIGIN:$ORIGIN/{os.path.relpath(libraries, binary.parent)}"
    patchelf("--force-rpath", "--set-rpath", folders, binary)
    image = bytearray(binary.read_bytes())
    keep_symbols_private(image)
    forget_environment(image, environment)
    read_system_terminals(image)
    binary.write_bytes(image)


def copy_licences(environment: Path, libraries: Iterable[Path], folder: Path) -> None:
    files = {str(library.relative_to(environment)) for library in libraries}
    # Code of these is compiled into Serac's own binaries.
    compiled_in = {"cli11", "nanobind"}
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        if files.isdisjoint(package["files"]) and name not in compiled_in:
            continue
        lines.append(f"{name} {package['version']}: {package['license']}\n")
        texts = [Path(package["extracted_package_dir"], "info/licenses")]
        texts += {(environment / file).parent for file in package["files"] if "/licenses/" in file}
        for found in filter(Path.is_dir, texts):
            shutil.copytree(found, folder / name, dirs_exist_ok=True)
        # SQLite is in the public domain.
        if not (folder / name).exists() and package["license"] != "blessing":
            print(f"bundle: conda's cache lacks the licence text of {name}", file=sys.stderr)
    if "lib/libduckdb.so" in files:
        pins = Path(__file__).with_name("duckdb").joinpath("headers.txt").read_text()
        lines.append(f"libduckdb {pins.split('==')[1].split()[0]}: MIT\n")
        licence = environment / "share/licenses/libduckdb"
        shutil.copytree(licence, folder / "libduckdb", dirs_exist_ok=True)
    (folder / "THIRD-PARTY.txt").write_text("".join(sorted(lines)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environment", type=Path, required=True, help="where they come from")
    parser.add_argument("--libraries", type=Path, required=True, help="where they go")
    parser.add_argument("--licences", type=Path, required=True, help="where their licences go")
    parser.add_argument("--keep-name", action="append", default=[], help="a library to share")
    parser.add_argument("binaries", nargs="+", type=Path, help="the programs and libraries")
    options = parser.parse_args()
    environment = options.environment.resolve()

    needed = needed_from(environment, options.binaries)
    names = {
        name: name if name in options.keep_name else private_name(name, library)
        for name, library in needed.items()
    }
    options.libraries.mkdir(parents=True, exist_ok=True)
    for name, library in needed.items():
        if (options.libraries / names[name]).exists() and name not in options.keep_name:
            continue
        copy = Path(shutil.copyfile(library, options.libraries / "unfinished"))
        subprocess.check_call(["strip", "--strip-unneeded", copy])
        patchelf("--set-soname", names[name], copy)
        relink(copy, names, options.libraries, environment)
        copy.rename(options.libraries / names[name])
    for binary in options.binaries:
        relink(binary, names, options.libraries, environment)
    copy_licences(environment, needed.values(), options.licences)


if __name__ == "__main__":
    main()
