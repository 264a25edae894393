"""PostgreSQL with its default, durable settings and password authentication."""

import os
import secrets
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psycopg2

from tests.services.harness.processes import (
    HOST,
    Command,
    free_port,
    fresh_name,
    installed,
    running,
    scratch,
)

NOBODY = 65534


@dataclass(frozen=True)
class Postgres:
    """One database of the server, as its superuser."""

    port: int
    password: str
    database: str = "postgres"
    user: str = "serac"
    host: str = HOST

    @property
    def uri(self) -> str:
        """For libpq, with the password."""
        return f"postgresql://{self.user}:{self.password}@{self.host}:{self.port}/{self.database}"

    @property
    def jdbc_uri(self) -> str:
        """With the password."""
        login = f"user={self.user}&password={self.password}"
        return f"jdbc:postgresql://{self.host}:{self.port}/{self.database}?{login}"

    @property
    def sqlalchemy_uri(self) -> str:
        """For PyIceberg's SQL catalog."""
        return self.uri.replace("postgresql:", "postgresql+psycopg2:")

    def properties(self) -> dict[str, str]:
        return {
            "type": "jdbc",
            "uri": self.jdbc_uri.partition("?")[0],
            "jdbc.user": self.user,
            "jdbc.password": self.password,
        }

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with closing(psycopg2.connect(self.uri)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def new_database(self) -> "Postgres":
        name = fresh_name("database")
        self.query(f"CREATE DATABASE {name}")
        return replace(self, database=name)


def as_ordinary_user(folder: Path) -> Command:
    """A wrapper under which PostgreSQL, which refuses to run as root, can use `folder`."""
    if os.geteuid() != 0:
        return []
    drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    if subprocess.run([*drop, "test", "-x", installed("bin/postgres")]).returncode == 0:
        os.chown(folder, NOBODY, NOBODY)
        return drop
    # The environment is in root's private home, which a user namespace can still read.
    return ["unshare", "--user", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]


def is_ready(postgres: Postgres) -> bool:
    with suppress(psycopg2.OperationalError):
        return bool(postgres.query("SELECT 1"))
    return False


@contextmanager
def start_postgres(settings: Mapping[str, str] | None = None) -> Iterator[Postgres]:
    """`settings` are the server's, such as wal_level."""
    postgres = Postgres(free_port(), secrets.token_hex(16))
    initialise: Command = [
        installed("bin/initdb"),
        "--pgdata=data",
        f"--username={postgres.user}",
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
        "--no-sync",
    ]
    serve: Command = [
        installed("bin/postgres"),
        "-Ddata",
        f"--listen_addresses={HOST}",
        f"--port={postgres.port}",
        "--unix_socket_directories=",
        *(f"--{name}={value}" for name, value in (settings or {}).items()),
    ]
    with scratch("postgres") as folder:
        (folder / "password").write_text(postgres.password)
        (folder / "password").chmod(0o644)
        wrapper = as_ordinary_user(folder)
        with running(initialise, folder, wrapper=wrapper) as process:
            process.wait_for_success()
        # SIGKILL would leak its shared memory.
        with running(serve, folder, wrapper=wrapper, stop=signal.SIGQUIT) as process:
            process.wait_until(lambda: is_ready(postgres))
            yield postgres
