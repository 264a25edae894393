"""Reads HTTP/1.1 messages, keeping their bytes as they were sent."""

from asyncio import IncompleteReadError, StreamReader
from collections.abc import AsyncIterator
from dataclasses import dataclass

PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Head:
    raw: bytes
    words: list[str]  # of the first line
    headers: dict[str, str]  # by lower-case name

    def says(self, name: str, value: str) -> bool:
        return value in self.headers.get(name, "").lower()

    @property
    def status(self) -> int:
        return int(self.words[1])

    @property
    def length(self) -> int:
        return int(self.headers.get("content-length", 0))

    @property
    def is_chunked(self) -> bool:
        return self.says("transfer-encoding", "chunked")

    @property
    def is_framed(self) -> bool:
        """Otherwise a request has no body, and a reply's ends with the connection."""
        return self.is_chunked or "content-length" in self.headers

    @property
    def closes(self) -> bool:
        return self.says("connection", "close") or "HTTP/1.0" in self.words


@dataclass(frozen=True)
class Piece:
    raw: bytes
    is_content: bool = True  # rather than the framing of chunks


async def read_head(reader: StreamReader) -> Head:
    raw = await reader.readuntil(b"\r\n\r\n")
    first, *lines = raw[:-4].decode("latin-1").split("\r\n")
    headers: dict[str, str] = {}
    for line in lines:
        name, _, value = line.partition(":")
        name, value = name.lower(), value.strip()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return Head(raw, first.split(" ", 2), headers)


async def read_content(reader: StreamReader, length: int) -> AsyncIterator[Piece]:
    while length:
        raw = await reader.read(min(length, PIECE_BYTES))
        if not raw:
            raise IncompleteReadError(b"", length)
        length -= len(raw)
        yield Piece(raw)


async def read_chunks(reader: StreamReader) -> AsyncIterator[Piece]:
    while True:
        line = await reader.readuntil(b"\r\n")
        yield Piece(line, is_content=False)
        length = int(line.partition(b";")[0], 16)
        if length == 0:
            break
        async for piece in read_content(reader, length):
            yield piece
        yield Piece(await reader.readexactly(2), is_content=False)
    while line != b"\r\n":
        line = await reader.readuntil(b"\r\n")
        yield Piece(line, is_content=False)


async def read_to_end(reader: StreamReader) -> AsyncIterator[Piece]:
    while raw := await reader.read(PIECE_BYTES):
        yield Piece(raw)


def read_body(reader: StreamReader, head: Head) -> AsyncIterator[Piece]:
    return read_chunks(reader) if head.is_chunked else read_content(reader, head.length)
