"""Runs servers as child processes that cannot outlive the caller."""

import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

HOST = "127.0.0.1"
START_SECONDS = 300
LOG_TAIL_CHARACTERS = 12_000
NAME_NUMBERS = count()

type Command = Sequence[str | Path]


class ServiceError(RuntimeError):
    """A service is missing, failed to start or refused a statement."""


def installed(path: str) -> Path:
    """A file of the services environment."""
    if "SERAC_SERVICES" not in os.environ:
        raise ServiceError("SERAC_SERVICES is not set; run ./dev test services or ./dev bench")
    return Path(os.environ["SERAC_SERVICES"], path)


def fresh_name(kind: str) -> str:
    """A name that suits buckets, containers, databases and catalogs, unique in this process."""
    return f"{kind}{next(NAME_NUMBERS)}"


def quoted(text: str) -> str:
    """A string literal of SQL."""
    return "'" + text.replace("'", "''") + "'"


def free_ports(number: int) -> list[int]:
    listeners = [socket.create_server((HOST, 0)) for _ in range(number)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def free_port() -> int:
    return free_ports(1)[0]


def accepts(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port), timeout=5):
        return True
    return False


def http(
    url: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    seconds: float = 60,
) -> bytes:
    """GETs, or POSTs a body, past any proxy. Raises OSError unless the status is a success."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(url, body, dict(headers or {}))
    with opener.open(request, timeout=seconds) as reply:
        return bytes(reply.read())


def answers(url: str) -> bool:
    with suppress(OSError):
        http(url)
        return True
    return False


def isolated_environment() -> dict[str, str]:
    """This process's variables, less those that lead to a real cloud, database or proxy."""
    prefixes = (
        "AWS_",
        "AZURE_",
        "GOOGLE_",
        "MINIO_",
        "PG",
        "HADOOP_",
        "HIVE_",
        "PYICEBERG_",
        "SERAC_TOKEN",
    )
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(prefixes) and not name.lower().endswith("_proxy")
    }
    return kept | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix=f"serac-{name}-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@dataclass(frozen=True)
class Process:
    child: subprocess.Popen[bytes]
    log: Path

    def failure(self, what: str) -> ServiceError:
        tail = self.log.read_text(errors="replace")[-LOG_TAIL_CHARACTERS:]
        return ServiceError(f"{self.log.parent.name} {what}; its log ends:\n{tail}")

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self.child.poll() is not None:
                raise self.failure(f"exited with {self.child.returncode}")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready in {START_SECONDS} s")
            time.sleep(0.05)

    def wait_for_success(self, seconds: float = START_SECONDS) -> None:
        try:
            if self.child.wait(seconds) != 0:
                raise self.failure(f"exited with {self.child.returncode}")
        except subprocess.TimeoutExpired:
            raise self.failure(f"did not finish in {seconds} s") from None


@contextmanager
def running(
    command: Command,
    folder: Path,
    environment: Mapping[str, str] | None = None,
    *,
    wrapper: Command = (),
    stop: signal.Signals = signal.SIGKILL,
) -> Iterator[Process]:
    """Runs a command in `folder`, with its output in the file `log` there.

    It gets `stop` on leaving, or if the calling thread dies. A `wrapper` may change its user.
    """
    log = folder / "log"
    with log.open("ab") as output:
        child = subprocess.Popen(
            [*wrapper, "setpriv", f"--pdeathsig={stop.name}", *command],
            cwd=folder,
            env=isolated_environment() | dict(environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield Process(child, log)
    finally:
        child.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            child.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
