"""A bare client of the REST protocol, which sends exactly what a test gives it."""

import json
from contextlib import closing
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection, HTTPMessage
from random import getrandbits
from urllib.parse import urlsplit

SCHEMA = {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": False}]}
VIEW_VERSION = {
    "version-id": 1,
    "schema-id": 0,
    "timestamp-ms": 1,
    "summary": {},
    "default-namespace": [],
    "representations": [{"type": "sql", "sql": "SELECT 1 AS id", "dialect": "spark"}],
}


@dataclass(frozen=True)
class Answer:
    status: int
    headers: HTTPMessage = field(repr=False)
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        """Its status and type, from a body that must have the protocol's form."""
        error = self.json["error"]
        assert error["code"] == self.status
        assert error["message"]
        return self.status, error["type"]


@dataclass(frozen=True)
class Api:
    uri: str
    token: str | None = None

    def using(self, token):
        return replace(self, token=token)

    def send(self, method, path, body=None, **headers):
        """A path without a leading slash is under /v1/. Underscores in headers become hyphens."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if self.token:
            headers.setdefault("authorization", f"Bearer {self.token}")
        if not isinstance(body, str | bytes | None):
            body = json.dumps(body)
        with closing(HTTPConnection(urlsplit(self.uri).netloc, timeout=60)) as connection:
            connection.request(method, path if path[0] == "/" else f"/v1/{path}", body, headers)
            reply = connection.getresponse()
            return Answer(reply.status, reply.headers, reply.read().decode())

    def ok(self, method, path, body=None, **headers):
        """The JSON of a request that must succeed."""
        answer = self.send(method, path, body, **headers)
        assert answer.status in (200, 204), answer.text
        return answer.json if answer.text else None

    def create_namespace(self, *levels, **properties):
        return self.ok("POST", "namespaces", {"namespace": levels, "properties": properties})

    def create_table(self, namespace, name, **more):
        body = {"name": name, "schema": SCHEMA, **more}
        return self.ok("POST", f"namespaces/{namespace}/tables", body)["metadata"]

    def metadata(self, namespace, name):
        return self.ok("GET", f"namespaces/{namespace}/tables/{name}")["metadata"]


def view_body(name, **more):
    return {"name": name, "schema": SCHEMA, "view-version": VIEW_VERSION, "properties": {}, **more}


def identifier(namespace, name):
    return {"namespace": [namespace], "name": name}


def changing(*updates, requirements=()):
    return {"requirements": list(requirements), "updates": list(updates)}


def setting(**properties):
    return changing({"action": "set-properties", "updates": properties})


def appending(metadata, manifest_list=None):
    """The commit of a snapshot on main, whose manifest list need not exist."""
    parent = metadata["refs"].get("main", {}).get("snapshot-id")
    snapshot = {
        "snapshot-id": getrandbits(62),
        "sequence-number": metadata["last-sequence-number"] + 1,
        "timestamp-ms": metadata["last-updated-ms"],
        "manifest-list": manifest_list or f"{metadata['location']}/metadata/snap.avro",
        "summary": {"operation": "append"},
        **({"parent-snapshot-id": parent} if parent else {}),
    }
    ref = {"ref-name": "main", "type": "branch", "snapshot-id": snapshot["snapshot-id"]}
    return changing(
        {"action": "add-snapshot", "snapshot": snapshot},
        {"action": "set-snapshot-ref", **ref},
        requirements=[{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent}],
    )
