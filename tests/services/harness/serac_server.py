"""`serac serve`, from the program that `./dev build` makes."""

import json
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.program import PROGRAM
from tests.services.harness.processes import Command, Process, running, scratch


@dataclass(frozen=True)
class SeracServer:
    uri: str
    warehouse: str
    token: str | None
    process: Process

    @property
    def child(self) -> subprocess.Popen[bytes]:
        return self.process.child

    def properties(self) -> dict[str, str]:
        return {"type": "rest", "uri": self.uri, **({"token": self.token} if self.token else {})}

    def events(self) -> list[dict[str, Any]]:
        """Its log so far."""
        lines = self.process.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]


@contextmanager
def start_serac_server(
    warehouse: str | Path | None = None,
    properties: Mapping[str, str] | None = None,
    arguments: Command = (),
    *,
    token: str | None = None,
    port: int = 0,
) -> Iterator[SeracServer]:
    """By default on a new folder, with the embedded catalog.

    `properties` are the catalog's. A warehouse in a store gets a new SQLite file, unless they have
    a `uri`.
    """
    with scratch("serac-server") as folder:
        warehouse = str(warehouse or folder / "warehouse")
        database = {"uri": f"sqlite:///{folder}/catalog.db"} if "://" in warehouse else {}
        settings = [
            f"--conf={key}={value}" for key, value in {**database, **(properties or {})}.items()
        ]
        command: Command = [
            PROGRAM,
            "serve",
            f"--port={port}",
            f"--warehouse={warehouse}",
            *settings,
            *arguments,
        ]
        environment = {"HOME": str(folder), **({"SERAC_TOKEN": token} if token else {})}
        with running(command, folder, environment) as process:

            def addresses() -> list[str]:
                return re.findall(r"Serving at (\S+)\n", process.log.read_text())

            process.wait_until(lambda: bool(addresses()))
            yield SeracServer(addresses()[0], warehouse, token, process)
