"""Holds the includes to the table of layers in docs/architecture.md."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECTION = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("## ")[0]
LAYERS = re.findall(r"^\| `(\w+)` \|", SECTION, re.MULTILINE)
WITHOUT_ARROW = {
    "base",
    "spec",
    "variant",
    "spatial",
    "expr",
    "storage",
    "avro",
    "manifest",
    "catalog",
    "commit",
    "cli",
}


def includes(folder):
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".h", ".cpp"):
            for name in re.findall(r'^#include [<"]([^>"]+)', file.read_text(), re.MULTILINE):
                if name != "variant":  # The standard library's header, not the folder.
                    yield f"{file.relative_to(ROOT)} includes {name}", name.split("/")[0]


def test_the_table_lists_every_folder():
    assert sorted(LAYERS) == sorted(folder.name for folder in (ROOT / "src").iterdir())


def test_a_folder_includes_only_folders_above_it():
    assert not [
        place
        for position, layer in enumerate(LAYERS)
        for place, top in includes(ROOT / "src" / layer)
        if top in LAYERS[position + 1 :]
    ]


def test_engines_stay_in_their_layers():
    assert not [
        place
        for layer in LAYERS
        for place, top in includes(ROOT / "src" / layer)
        if (top.startswith("duckdb") and layer != "sql")
        or (top in ("arrow", "parquet") and layer in WITHOUT_ARROW)
    ]


def test_public_headers_need_only_the_standard_library():
    outside = {*LAYERS, "arrow", "parquet", "duckdb", "duckdb.hpp"}
    assert not [place for place, top in includes(ROOT / "include") if top in outside]


def test_the_program_uses_only_the_public_headers():
    assert not [place for place, top in includes(ROOT / "src/cli") if top in LAYERS[:-1]]


def test_the_binding_uses_only_the_public_headers():
    assert not [place for place, top in includes(ROOT / "python/binding") if top in LAYERS]


def shared_types(file):
    """Those at the top of a file, outside anonymous namespaces, each with its namespace."""
    text = re.sub(r"^namespace \{$.*?^\}  // namespace$", "", file.read_text(), flags=re.M | re.S)
    space = ""
    for opened, name in re.findall(
        r"^(?:namespace (\S+) \{|(?:class|struct|enum class) (\w+)(?: final)? [:{])", text, re.M
    ):
        space = opened or space
        if name:
            yield f"{space}::{name}"


def test_no_two_types_share_a_name():
    """The linker would give both the inline members of one, without a word."""
    files = [
        file
        for folder in ("src", "include", "python/binding")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".h", ".cpp")
    ]
    counts = Counter(name for file in files for name in shared_types(file))
    assert len(counts) > 400
    assert [name for name, count in counts.items() if count > 1] == []
