"""Small files that stand for very much, or whose lengths and counts lie."""

import json
import struct
import zlib
from functools import cache

import pyarrow as pa

PIECE = b"a" * (16 << 20)
PIECES = 256
"""4 GiB in all, which is more than the tests let the program have."""

SYNC = bytes(range(16))


def varint(number):
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + varint(rest) if rest else bytes([low])


def zigzag(number):
    return varint(number << 1)


@cache
def bomb(codec):
    """Valid, and inflates to the letter a."""
    if codec == "deflate":
        deflater = zlib.compressobj(wbits=-15)
        piece = deflater.compress(PIECE) + deflater.flush(zlib.Z_FULL_FLUSH)
        return piece * PIECES + deflater.flush()
    if codec == "snappy":
        # It packs no better than 21 to 1, so this one is only just over 1 GiB.
        copies = 1 << 24
        return varint(1 + 64 * copies) + b"\0a" + b"\xfe\1\0" * copies
    return pa.compress(PIECE, codec, asbytes=True) * PIECES


def avro_bytes(content):
    return zigzag(len(content)) + content


def avro_file(block, codec="null", rows=1, length=None, schema=None, kind="long"):
    """With one block. The default schema has one column, of the type `kind`."""
    record = {"type": "record", "name": "r", "fields": [{"name": "a", "type": kind}]}
    header = ["avro.schema", schema or json.dumps(record), "avro.codec", codec]
    return b"".join(
        [b"Obj\1", zigzag(2), *(avro_bytes(text.encode()) for text in header), b"\0", SYNC]
        + [zigzag(rows), zigzag(length or len(block)), block, SYNC]
    )


def avro_bomb(codec, schema=None):
    name = {"zstd": "zstandard"}.get(codec, codec)
    checksum = bytes(4) if codec == "snappy" else b""
    return avro_file(bomb(codec) + checksum, name, schema=schema)


class Int64(int):
    pass


def thrift(value):
    """Its kind and its bytes, in the compact protocol. A struct is a dictionary by field id."""
    if isinstance(value, int):
        return 6 if isinstance(value, Int64) else 5, zigzag(value)
    if isinstance(value, str):
        return 8, varint(len(value)) + value.encode()
    if isinstance(value, list):
        kinds, items = zip(*map(thrift, value), strict=True)
        return 9, bytes([0xF0 | kinds[0]]) + varint(len(items)) + b"".join(items)
    if isinstance(value, tuple):
        return value
    members = [(field, *thrift(member)) for field, member in value.items()]
    return 12, b"".join(bytes([kind]) + zigzag(id_) + text for id_, kind, text in members) + b"\0"


def parquet_file(page=bytes(8), codec=None, size=8, rows=1, depth=0, footer=None):
    """With one page of a required long, which lies in `depth` structs."""
    header = thrift({1: 0, 2: size, 3: len(page), 5: {1: min(rows, 2**31 - 1), 2: 0, 3: 3, 4: 3}})
    chunk = header[1] + page
    length = Int64(len(chunk))
    column = {1: 2, 2: [0], 3: ["a"], 4: {None: 0, "snappy": 1, "gzip": 2, "zstd": 6}[codec]}
    column |= {5: Int64(rows), 6: length, 7: length, 9: Int64(4)}
    schema = [{4: "r", 5: 1}, *[{3: 0, 4: "a", 5: 1}] * depth, {1: 2, 3: 0, 4: "a"}]
    group = {1: [{2: Int64(4), 3: column}], 2: length, 3: Int64(rows)}
    _, ending = thrift({1: 1, 2: schema, 3: Int64(rows), 4: [group]} | (footer or {}))
    return b"PAR1" + chunk + ending + struct.pack("<I", len(ending)) + b"PAR1"


def lz4_bomb():
    """The header of a frame of 1 TiB. Its last byte is a checksum of the others."""
    return b"\x04\x22\x4d\x18\x68\x40" + struct.pack("<Q", 1 << 40) + b"\xb7"


def puffin_footer(payload, flags=0, length=None):
    return b"PFA1" + payload + struct.pack("<II", length or len(payload), flags) + b"PFA1"


def sequence_file(value, codec=None, length=None):
    """With one record, whose key is empty."""
    names = ["org.apache.hadoop.io.Text"] * 2 + [f"org.apache.hadoop.io.compress.{codec}"]
    key, text, compression = (bytes([len(name)]) + name.encode() for name in names)
    header = b"SEQ\6" + key + text + (b"\1\0" + compression if codec else b"\0\0") + bytes(4) + SYNC
    return header + struct.pack(">ii", length or len(value), 0) + value
