"""Moto, standing in for AWS Glue and KMS. It checks no signatures."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from tests.services.harness.aws import REGION, Credentials
from tests.services.harness.processes import (
    HOST,
    Command,
    answers,
    free_port,
    http,
    installed,
    running,
    scratch,
)
from tests.services.harness.proxy import Answer, Proxy, Request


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

    def kms_properties(self) -> dict[str, str]:
        return self.credentials.properties("kms") | {
            "encryption.kms-type": "aws",
            "kms.endpoint": self.endpoint,
            "client.region": self.region,
        }

    def client(self, service: str = "glue") -> Any:
        """A boto3 client."""
        return self.credentials.client(service, self.endpoint)


def check_version(endpoint: str, glue: Any, request: Request) -> Answer | None:
    """Refuses an update with a stale VersionId, as Glue does and Moto does not."""
    if request.headers.get("x-amz-target") != "AWSGlue.UpdateTable":
        return None
    asked = json.loads(request.body)
    try:
        table = glue.get_table(DatabaseName=asked["DatabaseName"], Name=asked["TableInput"]["Name"])
    except glue.exceptions.EntityNotFoundException:
        return None
    if asked.get("VersionId") not in (None, table["Table"]["VersionId"]):
        refusal = {"__type": "ConcurrentModificationException", "Message": "A stale version"}
        return Answer(400, body=json.dumps(refusal).encode())
    # Sent from here, so that no other update comes between.
    return Answer(200, body=http(endpoint, request.body, request.headers))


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
        with Proxy(moto.endpoint, partial(check_version, moto.endpoint, moto.client())) as proxy:
            yield Moto(proxy.endpoint)
