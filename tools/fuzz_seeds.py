"""Makes the fuzz targets' first inputs: of the files that tests wrote, and of fuzz/seeds/."""

import bz2
import gzip
import io
import random
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parent.parent
MOST_FILE_BYTES = 1 << 20
MOST_FILES_OF_A_KIND = 1500

type Seeds = Iterator[tuple[str, bytes]]


def avro_seeds(file: bytes) -> Seeds:
    """Without compression, which few changes would survive."""
    reader = fastavro.reader(io.BytesIO(file))
    header = {key: value for key, value in reader.metadata.items() if not key.startswith("avro.")}
    schema: Any = reader.writer_schema
    out = io.BytesIO()
    rows = [row for row, _ in zip(reader, range(5), strict=False)]
    fastavro.writer(out, schema, rows, metadata=header, sync_marker=bytes(16))
    is_manifest = schema["name"] in ("manifest_entry", "manifest_file")
    for seed in (out.getvalue(), file):
        yield "manifest" if is_manifest else "rows", seed
    if not is_manifest:
        yield "records", b"a3\n" + out.getvalue()


def value_seeds(value: object) -> Seeds:
    if isinstance(value, bytes) and value[:2] in (b"\0\0", b"\1\1", b"\1\2", b"\1\3", b"\1\7"):
        yield "values", b"B" + value
    elif isinstance(value, dict) and value.get("metadata") and value.get("value"):
        yield "values", b"V" + bytes([len(value["metadata"])]) + value["metadata"] + value["value"]


def encoding_for(column: pq.ColumnSchema, dice: random.Random) -> str:
    others = {
        "BOOLEAN": ["RLE"],
        "BYTE_ARRAY": ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"],
        "FIXED_LEN_BYTE_ARRAY": ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
        "INT32": ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
        "INT64": ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    }
    return dice.choice(others.get(column.physical_type, ["BYTE_STREAM_SPLIT"]))


def parquet_seeds(file: bytes) -> Seeds:
    """Also a few of its rows and columns in small pages, without checksums or compression."""
    yield "parquet", file
    dice = random.Random(file)
    table = pq.ParquetFile(io.BytesIO(file)).read(use_threads=False).slice(0, 40)
    table = table.select(dice.sample(range(table.num_columns), min(table.num_columns, 3)))

    def written(**options: object) -> bytes:
        out = io.BytesIO()
        pq.write_table(
            table,
            out,
            compression="none",
            store_schema=False,
            max_rows_per_page=12,
            row_group_size=30,
            write_page_index=True,
            data_page_version=dice.choice(["1.0", "2.0"]),
            **options,
        )
        return out.getvalue()

    yield "parquet", (plain := written())
    columns = pq.ParquetFile(io.BytesIO(plain)).schema
    encodings = {column.path: encoding_for(column, dice) for column in columns}
    yield "parquet", written(use_dictionary=False, column_encoding=encodings)
    for row in table.to_pylist():
        for value in row.values():
            yield from value_seeds(value)


def puffin_seeds(file: bytes) -> Seeds:
    yield "manifest", file
    if file[8:12] == b"\xd1\xd3\x39\x64":
        yield "manifest", file[4 : 12 + int.from_bytes(file[4:8])]


def metadata_seeds(file: bytes) -> Seeds:
    yield "metadata", file


def seeds_from_files(folder: Path) -> Seeds:
    """Tests damage files on purpose, so those that cannot be read are passed over."""
    makers: dict[bytes, Callable[[bytes], Seeds]] = {
        b"Obj\1": avro_seeds,
        b"PAR1": parquet_seeds,
        b"PFA1": puffin_seeds,
        b'{"fo': metadata_seeds,
        b'{"vi': metadata_seeds,
    }
    # Files of one size are mostly alike.
    found: dict[tuple[bytes, bool], dict[int, Path]] = {}
    for path in folder.rglob("*"):
        if path.is_file() and (size := path.stat().st_size) < MOST_FILE_BYTES:
            with path.open("rb") as file:
                found.setdefault((file.read(4), "data" in path.parts), {})[size] = path
    for (magic, _), by_size in found.items():
        paths = list(by_size.values()) if magic in makers else []
        for path in random.sample(paths, min(len(paths), MOST_FILES_OF_A_KIND)):
            with suppress(Exception):
                yield from makers[magic](path.read_bytes())


def hive_seeds() -> Seeds:
    """Only Hadoop writes SequenceFiles, so these are built here."""
    line = b"a\\\1b\0011\0012\2\\N\1k\0031.5\4true\0011.25\0012026-01-31\0012026-01-31 10:00:00.5"

    def text(value: bytes) -> bytes:
        return bytes([len(value)]) + value

    def framed(codec: str) -> Callable[[bytes], bytes]:
        def compress(plain: bytes) -> bytes:
            packed: bytes = pa.compress(plain, codec, asbytes=True)
            return struct.pack(">ii", len(plain), len(packed)) + packed

        return compress

    codecs: dict[bytes, Callable[[bytes], bytes]] = {
        b"": bytes,
        b".DefaultCodec": zlib.compress,
        b".GzipCodec": gzip.compress,
        b".BZip2Codec": bz2.compress,
        b".ZStandardCodec": lambda plain: pa.compress(plain, "zstd", asbytes=True),
        b".SnappyCodec": framed("snappy"),
        b".Lz4Codec": framed("lz4_raw"),
    }
    values = {b"Text": text(line), b"BytesWritable": struct.pack(">i", len(line)) + line}
    sync = b"\xff" * 4 + bytes(16)
    for codec, compress in codecs.items():
        yield "rows", compress(line + b"\r\n" + line)
        for kind, value in values.items():
            packed = compress(value)
            bodies = [struct.pack(">ii", len(packed), 0) + packed + sync]
            bodies.append(sync + b"\1" + text(b"") * 3 + text(packed))
            for has_blocks, body in enumerate(bodies):
                head = b"SEQ\6" + text(b"k") + text(b"org.apache.hadoop.io." + kind)
                head += bytes([bool(codec), has_blocks]) + (text(codec) if codec else b"")
                yield "rows", head + bytes(20) + body


def encrypted_seeds() -> Seeds:
    stream = b"AGS1" + struct.pack("<i", 1 << 20) + bytes(40)
    key = b"\1\x20" + bytes(16) + b"\2\4ab\2" + bytes([2 * len(stream)])
    yield "manifest", stream + key + bytes([len(key)])


def written_seeds() -> Seeds:
    """Each paragraph of fuzz/seeds/TARGET.txt, where \\r stands for a carriage return."""
    for path in (ROOT / "fuzz" / "seeds").glob("*.txt"):
        for paragraph in path.read_bytes().rstrip(b"\n").split(b"\n\n"):
            yield path.stem, paragraph.replace(b"\\r", b"\r")
    for path in (ROOT / "tests" / "sql" / "cases").glob("*.test"):
        for line in path.read_bytes().splitlines():
            if line.startswith(b"> "):
                yield "sql", line[2:]


def all_seeds(folder: Path) -> Seeds:
    yield from seeds_from_files(folder)
    yield from hive_seeds()
    yield from encrypted_seeds()
    yield from written_seeds()
