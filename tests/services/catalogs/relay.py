"""A TCP relay, for what the HTTP proxy cannot do: ending TLS, and losing Thrift's replies."""

import select
import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from tests.services.harness.processes import HOST


def pass_on(client, server, loses_reply):
    is_lost = False
    while True:
        source = select.select([client, server], [], [])[0][0]
        data = source.recv(1 << 20)
        if not data or (source is server and is_lost):
            return
        if source is client:
            is_lost = loses_reply(data)
        (server if source is client else client).sendall(data)


@contextmanager
def relay(port, tls=None, loses_reply=lambda data: False):
    """Yields its own port. `loses_reply` sees what clients send before the server does."""

    class Handler(BaseRequestHandler):
        def handle(self):
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, server_side=True) if tls else self.request as client,
                socket.create_connection((HOST, port)) as server,
            ):
                pass_on(client, server, loses_reply)

    with ThreadingTCPServer((HOST, 0), Handler) as listener:
        listener.daemon_threads = True
        Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()
