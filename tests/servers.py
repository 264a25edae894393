"""Runs `serac serve` on a test's warehouse."""

import re
import subprocess
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from tests.followers import SECONDS, wait_until


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    port: int

    def post(self, path, body):
        """The reply's status and text."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=SECONDS)) as connection:
            connection.request("POST", f"/v1/{path}", body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()


@contextmanager
def serving(serac, *arguments, **options):
    """Yields the server once it listens. Afterwards it must stop cleanly."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            serac.command("serve", "--port=0", *arguments), stdout=log, stderr=log, **options
        ) as process,
    ):

        def port():
            text = Path(log.name).read_text()
            assert process.poll() is None, text
            return re.search(r"Serving at \S+:(\d+)\n", text)

        try:
            wait_until(port)
            yield Server(process, int(port()[1]))
            process.terminate()
            assert process.wait(SECONDS) == 0, Path(log.name).read_text()
        finally:
            process.kill()
