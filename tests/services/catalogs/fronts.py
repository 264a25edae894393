"""Pieces of proxy rules, which give Java's plain REST server the habits of other servers."""

import json
from contextlib import closing
from http.client import HTTPConnection
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.services.harness.proxy import Answer


def reply(content, status=200, headers=None):
    headers = {"content-type": "application/json"} | (headers or {})
    return Answer(status, headers, b"" if content is None else json.dumps(content).encode())


def refusal(status, message, kind="RESTException"):
    return reply({"error": {"message": message, "type": kind, "code": status}}, status)


def ask(server, request, target=None):
    """The server's status and JSON for a request, for a rule to change."""
    with closing(HTTPConnection(urlsplit(server.uri).netloc)) as connection:
        headers = {"content-type": "application/json"}
        connection.request(request.method, target or request.target, request.body, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read() or "null")


def path_of(request):
    return urlsplit(request.target).path


def query_of(request):
    return dict(parse_qsl(urlsplit(request.target).query, keep_blank_values=True))


def is_config(request):
    return path_of(request).endswith("/v1/config")


def is_commit(request):
    return request.method == "POST" and b'"requirements"' in request.body


def with_config(server, rule=lambda request: None, **members):
    """A rule that replaces members of the server's config, and leaves the rest to `rule`."""

    def changed(request):
        if is_config(request):
            return reply(ask(server, request, "/v1/config")[1] | members)
        return rule(request)

    return changed


def first(matches, action, times=1):
    """A rule that takes the action for the first requests that match."""
    seen = count()
    return lambda request: action if matches(request) and next(seen) < times else None
