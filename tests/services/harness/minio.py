"""MinIO, an S3 server that checks signatures."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tests.services.harness.aws import REGION, Credentials
from tests.services.harness.processes import (
    HOST,
    answers,
    free_port,
    fresh_name,
    installed,
    running,
    scratch,
)


@dataclass(frozen=True)
class Minio:
    """To go through a proxy or to use other credentials, `dataclasses.replace` the field."""

    endpoint: str
    credentials: Credentials
    region: str = REGION

    def properties(self) -> dict[str, str]:
        return self.credentials.properties() | {
            "s3.endpoint": self.endpoint,
            "s3.path-style-access": "true",
            "s3.region": self.region,
            "client.region": self.region,
        }

    def client(self) -> Any:
        """A boto3 client of S3."""
        return self.credentials.client("s3", self.endpoint)

    def new_bucket(self, name: str | None = None) -> str:
        name = name or fresh_name("bucket")
        self.client().create_bucket(Bucket=name)
        return name

    def assume_role(
        self, policy: Mapping[str, Any] | None = None, seconds: int = 900
    ) -> Credentials:
        """Temporary credentials, narrowed by an IAM policy. They last at least 900 seconds."""
        given = self.credentials.client("sts", self.endpoint).assume_role(
            RoleArn="arn:minio:iam:::role/serac",
            RoleSessionName="serac",
            DurationSeconds=seconds,
            **({"Policy": json.dumps(policy)} if policy else {}),
        )["Credentials"]
        return Credentials(given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"])


@contextmanager
def start_minio() -> Iterator[Minio]:
    address = f"{HOST}:{free_port()}"
    minio = Minio(f"http://{address}", Credentials("serac", secrets.token_hex(16)))
    environment = {
        "MINIO_ROOT_USER": minio.credentials.access_key,
        "MINIO_ROOT_PASSWORD": minio.credentials.secret_key,
        "MINIO_SITE_REGION": minio.region,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    command = [
        str(installed("bin/minio")),
        "server",
        "--address",
        address,
        "--certs-dir=certs",
        "data",
    ]
    with scratch("minio") as folder, running(command, folder, environment) as process:
        process.wait_until(lambda: answers(f"{minio.endpoint}/minio/health/cluster"))
        yield minio
