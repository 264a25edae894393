"""Azurite, Microsoft's emulator of Blob Storage. It checks signatures, and has no DFS endpoint."""

import secrets
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from azure.storage.blob import BlobServiceClient, generate_container_sas

from tests.services.harness.processes import (
    HOST,
    Command,
    accepts,
    free_port,
    fresh_name,
    installed,
    running,
    scratch,
)

ACCOUNT = "devstoreaccount1"


@dataclass(frozen=True)
class Azurite:
    endpoint: str  # ends with the account
    key: str
    account: str = ACCOUNT

    @property
    def connection_string(self) -> str:
        return (
            f"DefaultEndpointsProtocol=http;AccountName={self.account};AccountKey={self.key};"
            f"BlobEndpoint={self.endpoint};"
        )

    def properties(self, sas_token: str | None = None) -> dict[str, str]:
        """Java's names, under which a "connection string" is an endpoint."""
        host = f"{self.account}.dfs.core.windows.net"
        endpoint = {f"adls.connection-string.{host}": self.endpoint}
        if sas_token:
            return endpoint | {f"adls.sas-token.{host}": sas_token}
        return endpoint | {
            "adls.auth.shared-key.account.name": self.account,
            "adls.auth.shared-key.account.key": self.key,
        }

    def client(self) -> BlobServiceClient:
        return BlobServiceClient.from_connection_string(self.connection_string)

    def new_container(self, name: str | None = None) -> str:
        name = name or fresh_name("container")
        self.client().create_container(name)
        return name

    def sas_token(self, container: str, permissions: str = "racwdl", seconds: int = 3600) -> str:
        expiry = datetime.now(UTC) + timedelta(seconds=seconds)
        return generate_container_sas(
            self.account, container, self.key, permission=permissions, expiry=expiry
        )


@contextmanager
def start_azurite() -> Iterator[Azurite]:
    port = free_port()
    azurite = Azurite(
        f"http://{HOST}:{port}/{ACCOUNT}", b64encode(secrets.token_bytes(64)).decode()
    )
    command: Command = [
        installed("bin/node"),
        installed("bin/azurite-blob"),
        *("--blobHost", HOST, "--blobPort", str(port)),
        "--disableTelemetry",
        "--skipApiVersionCheck",
    ]
    environment = {"AZURITE_ACCOUNTS": f"{azurite.account}:{azurite.key}"}
    with scratch("azurite") as folder, running(command, folder, environment) as process:
        process.wait_until(lambda: accepts(port))
        yield azurite
