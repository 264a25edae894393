"""The program as a client of catalogs that are given by their properties."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from tests.conftest import Serac
from tests.services.harness.processes import isolated_environment


@dataclass(frozen=True)
class Client(Serac):
    """The program, with `warehouse` as a home folder whose .pyiceberg.yaml names the catalogs."""

    environment: dict[str, str] = field(default_factory=dict)

    def command(self, subcommand, *arguments):
        return [str(part) for part in (self.program, subcommand, *arguments)]

    @property
    def variables(self):
        """The whole environment, for tests that start the process themselves."""
        return isolated_environment() | {"HOME": str(self.warehouse)} | self.environment

    def run(self, subcommand, *arguments, **options):
        return super().run(subcommand, *arguments, **({"env": self.variables} | options))


def new_client(parent, default, environment=None, **others):
    """`default` and `others` are the properties of catalogs."""
    home = Path(mkdtemp(prefix="home", dir=parent))
    # JSON is YAML.
    (home / ".pyiceberg.yaml").write_text(json.dumps({"catalog": {"default": default, **others}}))
    return Client(home, environment=dict(environment or {}))
