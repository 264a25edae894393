"""Just enough of a REST catalog for DuckDB to change bench.orders, which it can do in no other."""

import json
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from uuid import uuid4

from bench.duck import metadata_location, set_metadata_location


class LocalFiles:
    def read(self, location: str) -> bytes:
        return Path(location.removeprefix("file://")).read_bytes()

    def write(self, location: str, content: bytes) -> None:
        Path(location.removeprefix("file://")).write_bytes(content)


class S3Files:
    """One request for each file."""

    def __init__(self, settings: dict[str, str]) -> None:
        # Here, so that boto3 does not count in the memory of other benchmarks.
        from tests.services.harness.aws import Credentials

        keys = Credentials(settings["s3.access-key-id"], settings["s3.secret-access-key"])
        self.client = keys.client("s3", settings["s3.endpoint"])

    def read(self, location: str) -> bytes:
        bucket, _, key = location.removeprefix("s3://").partition("/")
        return bytes(self.client.get_object(Bucket=bucket, Key=key)["Body"].read())

    def write(self, location: str, content: bytes) -> None:
        bucket, _, key = location.removeprefix("s3://").partition("/")
        self.client.put_object(Bucket=bucket, Key=key, Body=content)


class Handler(BaseHTTPRequestHandler):
    server: "RestCatalog"

    def reply(self, body: dict[str, Any]) -> None:
        text = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(text)

    def do_GET(self) -> None:
        match self.path.partition("?")[0].rpartition("/")[2]:
            case "config":
                self.reply({"defaults": {}, "overrides": {}})
            case "orders":
                self.reply(self.server.table())
            case _:
                self.reply({"namespace": ["bench"], "properties": {}})

    do_HEAD = do_GET

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        for change in body.get("table-changes", [body]):
            self.server.commit(change["updates"])
        self.reply(self.server.table())

    def log_message(self, format: str, *args: object) -> None:
        pass


class RestCatalog(HTTPServer):
    """Serves one writer on loopback until the process ends. It checks no requirements."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        Thread(target=self.serve_forever, daemon=True).start()

    def open(self, warehouse: Path, s3: S3Files | None) -> str:
        self.warehouse = warehouse
        self.files = s3 or LocalFiles()
        self.known: dict[str, dict[str, Any]] = {}
        return f"http://127.0.0.1:{self.server_port}"

    def table(self) -> dict[str, Any]:
        location = metadata_location(self.warehouse)
        if location not in self.known:
            self.known = {location: json.loads(self.files.read(location))}
        return {"metadata-location": location, "metadata": self.known[location], "config": {}}

    def commit(self, updates: list[dict[str, Any]]) -> None:
        metadata = deepcopy(self.table()["metadata"])
        for update in updates:
            apply(update, metadata)
        location = f"{metadata['location']}/metadata/00001-{uuid4()}.metadata.json"
        self.files.write(location, json.dumps(metadata).encode())
        self.known = {location: metadata}
        set_metadata_location(self.warehouse, location)


def apply(update: dict[str, Any], metadata: dict[str, Any]) -> None:
    match update["action"]:
        case "add-snapshot":
            snapshot = update["snapshot"]
            metadata["snapshots"].append(snapshot)
            metadata["last-sequence-number"] = snapshot["sequence-number"]
            metadata["last-updated-ms"] = snapshot["timestamp-ms"]
        case "set-snapshot-ref":
            metadata["current-snapshot-id"] = update["snapshot-id"]
            metadata["refs"]["main"]["snapshot-id"] = update["snapshot-id"]
        case "set-current-schema" if update["schema-id"] == metadata["current-schema-id"]:
            pass
        case _:
            raise ValueError(f"unexpected update: {update}")
