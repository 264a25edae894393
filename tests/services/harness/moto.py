"""Moto, standing in for AWS Glue. It checks neither signatures nor an update's VersionId."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tests.services.harness.aws import REGION, Credentials
from tests.services.harness.processes import (
    HOST,
    Command,
    answers,
    free_port,
    installed,
    running,
    scratch,
)


@dataclass(frozen=True)
class Moto:
    endpoint: str
    credentials: Credentials = Credentials("serac", "serac-secret")
    region: str = REGION

    def properties(self) -> dict[str, str]:
        return self.credentials.properties("glue") | {
            "type": "glue",
            "glue.endpoint": self.endpoint,
            "glue.region": self.region,
            "client.region": self.region,
        }

    def client(self, service: str = "glue") -> Any:
        """A boto3 client."""
        return self.credentials.client(service, self.endpoint)


@contextmanager
def start_moto() -> Iterator[Moto]:
    port = free_port()
    moto = Moto(f"http://{HOST}:{port}")
    command: Command = [
        installed("bin/python"),
        "-Im",
        "moto.server",
        f"--host={HOST}",
        f"--port={port}",
    ]
    with scratch("moto") as folder, running(command, folder) as process:
        process.wait_until(lambda: answers(f"{moto.endpoint}/moto-api/data.json"))
        yield moto
