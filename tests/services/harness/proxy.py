"""An HTTP/1.1 reverse proxy that records requests, slows them and makes them fail.

Requests are forwarded byte for byte, Host header included, so their signatures hold.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import responses
from ssl import SSLContext
from threading import Thread
from typing import Self
from urllib.parse import urlsplit

from tests.services.harness.http_messages import (
    PIECE_BYTES,
    Head,
    Piece,
    read_body,
    read_content,
    read_head,
    read_to_end,
)
from tests.services.harness.processes import HOST

LARGEST_RECORDED_BODY = 1 << 20
CONTINUE_SECONDS = 1


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # by lower-case name
    body: bytes = field(repr=False)  # A rule sees it all; the record leaves out a large one.
    status: int | None = None  # what the client got
    upstream_status: int | None = None  # what the server said
    reply_bytes: int = 0  # of the server's body, passed to the client


@dataclass(frozen=True)
class Answer:
    """Replies in the server's place. With `forward`, the server has handled the request first."""

    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    forward: bool = False

    def encode(self, method: str) -> bytes:
        headers = {"content-length": str(len(self.body))}
        headers |= {name.lower(): value for name, value in self.headers.items()}
        lines = [f"HTTP/1.1 {self.status} {responses.get(self.status, 'Unknown')}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        head = "\r\n".join([*lines, "", ""]).encode("latin-1")
        return head if method == "HEAD" else head + self.body


@dataclass(frozen=True)
class Drop:
    """Closes without a reply. With `forward`, the server has handled the request first."""

    forward: bool = False


@dataclass(frozen=True)
class Cut:
    """Passes the reply's head and at most `keep` bytes of its body, then closes."""

    keep: int


@dataclass(frozen=True)
class Delay:
    seconds: float
    then: "Action" = None


type Action = Answer | Drop | Cut | Delay | None  # None passes the request and its reply.
type Rule = Callable[[Request], Action]


class Proxy:
    """A context manager. `rule` and `delay`, in seconds for each request, may change at any time.

    The rule runs on the proxy's one thread, so it holds up all requests while it does. What it
    raises drops the connection, and is raised again on leaving.
    """

    def __init__(
        self,
        upstream: str,
        rule: Rule | None = None,
        delay: float = 0,
        tls: SSLContext | None = None,
    ) -> None:
        self.tls = tls  # for clients; the server gets plain HTTP
        self.upstream = urlsplit(upstream)
        self.rule = rule
        self.delay = delay
        self.requests: list[Request] = []  # in order of arrival
        self.connections = 0
        self._errors: list[Exception] = []

    def __enter__(self) -> Self:
        listener = socket.create_server((HOST, 0), backlog=1024)
        self.endpoint = f"{'https' if self.tls else 'http'}://{HOST}:{listener.getsockname()[1]}"
        self._stop: Future[None] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._listen(listener)], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set_result(None)
        self._thread.join()
        if self._errors:
            raise self._errors[0]

    async def _listen(self, listener: socket.socket) -> None:
        server = await asyncio.start_server(self._serve, sock=listener, backlog=1024, ssl=self.tls)
        await asyncio.wrap_future(self._stop)
        server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections += 1
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = Connection(self, reader, writer)
        try:
            while await connection.exchange():
                pass
        except (OSError, EOFError, asyncio.CancelledError):
            pass
        except Exception as error:
            self._errors.append(error)
        finally:
            connection.close_upstream()
            writer.close()


@dataclass(frozen=True)
class Reply:
    head: Head
    body: AsyncIterator[Piece]
    is_last: bool  # on its connection


@dataclass
class Connection:
    """One client's connection, and the one to the server that carries its requests."""

    proxy: Proxy
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    upstream: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def exchange(self) -> bool:
        """Handles one request, and returns whether the connection stays open."""
        head = await read_head(self.reader)
        if head.says("expect", "100-continue"):
            self.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        pieces = [piece async for piece in read_body(self.reader, head)]
        raw = b"".join(piece.raw for piece in pieces)
        body = b"".join(p.raw for p in pieces if p.is_content) if head.is_chunked else raw
        request = Request(head.words[0], head.words[1], head.headers, body)
        action = await self.choose(request)

        if action is None or isinstance(action, Cut):
            reply = await self.forward(request, head, raw)
            is_open = await self.relay(request, reply, action.keep if action else None)
            return is_open and not head.closes
        if action.forward:
            await self.discard(await self.forward(request, head, raw))
        if isinstance(action, Drop):
            return False
        request.status = action.status
        self.writer.write(action.encode(request.method))
        return not head.closes

    async def choose(self, request: Request) -> Answer | Drop | Cut | None:
        self.proxy.requests.append(request)
        rule, seconds = self.proxy.rule, self.proxy.delay
        action = rule(request) if rule else None
        if len(request.body) > LARGEST_RECORDED_BODY:
            request.body = b""
        while isinstance(action, Delay):
            seconds, action = seconds + action.seconds, action.then
        await asyncio.sleep(seconds)
        return action

    async def forward(self, request: Request, head: Head, body: bytes) -> Reply:
        if self.upstream is None or self.upstream[0].at_eof() or self.upstream[1].is_closing():
            self.close_upstream()
            address = self.proxy.upstream
            # asyncio sets TCP_NODELAY on the connections that it opens.
            self.upstream = await asyncio.open_connection(
                address.hostname, address.port, limit=PIECE_BYTES
            )
        reader, writer = self.upstream
        writer.write(head.raw)
        reply = None
        if body and head.says("expect", "100-continue"):
            with suppress(TimeoutError):
                reply = await asyncio.wait_for(read_head(reader), CONTINUE_SECONDS)
        refused_body = reply is not None and reply.status >= 200
        if not refused_body:
            writer.write(body)
        while reply is None or reply.status < 200:
            reply = await read_head(reader)
        request.upstream_status = reply.status

        if request.method == "HEAD" or reply.status in (204, 304):
            return Reply(reply, read_content(reader, 0), refused_body or reply.closes)
        if reply.is_framed:
            return Reply(reply, read_body(reader, reply), refused_body or reply.closes)
        return Reply(reply, read_to_end(reader), is_last=True)

    async def relay(self, request: Request, reply: Reply, keep: int | None) -> bool:
        request.status = reply.head.status
        self.writer.write(reply.head.raw)
        async for piece in reply.body:
            raw = piece.raw
            if piece.is_content:
                raw = raw if keep is None else raw[: keep - request.reply_bytes]
                request.reply_bytes += len(raw)
            self.writer.write(raw)
            await self.writer.drain()
            if request.reply_bytes == keep:
                break
        return keep is None and not reply.is_last

    async def discard(self, reply: Reply) -> None:
        async for _ in reply.body:
            pass
        if reply.is_last:
            self.close_upstream()

    def close_upstream(self) -> None:
        if self.upstream:
            self.upstream[1].transport.abort()
            self.upstream = None
