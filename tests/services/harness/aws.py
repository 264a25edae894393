"""Credentials and clients for services that speak AWS's protocols."""

from dataclasses import dataclass
from typing import Any

import boto3
from botocore.config import Config

REGION = "us-east-1"


@dataclass(frozen=True)
class Credentials:
    access_key: str
    secret_key: str
    session_token: str | None = None

    def properties(self, prefix: str = "s3") -> dict[str, str]:
        named = {
            "access-key-id": self.access_key,
            "secret-access-key": self.secret_key,
            "session-token": self.session_token,
        }
        return {f"{prefix}.{name}": value for name, value in named.items() if value}

    def environment(self) -> dict[str, str]:
        named = {
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_SESSION_TOKEN": self.session_token,
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        return {name: value for name, value in named.items() if value}

    def client(self, service: str, endpoint: str) -> Any:
        return boto3.Session().client(
            service,
            endpoint_url=endpoint,
            region_name=REGION,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            aws_session_token=self.session_token,
            config=Config(s3={"addressing_style": "path"}, proxies={}),
        )
