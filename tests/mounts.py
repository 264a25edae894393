"""Runs the program in a mount namespace of its own, so that no other process sees its mounts."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.conftest import Serac


@dataclass(frozen=True, kw_only=True)
class MountedSerac(Serac):
    holder: int
    """The process that keeps the namespace."""

    def entered(self, *command):
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        folder = f"--wd={self.reach(self.warehouse.parent)}"
        return ["nsenter", f"--target={self.holder}", "--mount", *user, folder, *map(str, command)]

    def command(self, subcommand, *arguments):
        return self.entered(*super().command(subcommand, *arguments))

    def mount(self, *arguments):
        subprocess.run(self.entered("mount", *arguments), check=True)

    def reach(self, path):
        """How the test gets at what the program sees there."""
        return Path(f"/proc/{self.holder}/root{path}")


@contextmanager
def mounted(warehouse, *mount):
    """Yields a Serac for which `mount` has run with these arguments. Skips where it may not."""
    user = ["--map-root-user"] if os.geteuid() else []
    script = 'mount "$@" && echo mounted && read _'
    command = ["unshare", "--mount", *user, "sh", "-c", script, "sh", *map(str, mount)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"cannot mount: {holder.stderr.read()}")
        yield MountedSerac(Path(warehouse), holder=holder.pid)
