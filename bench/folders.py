"""Where generated data is kept between runs, and where a run writes."""

import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.contenders import PROJECT

_filled: set[str] = set()


def cache() -> Path:
    folder = Path(os.environ["SERAC_CACHE"]) / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def locked(name: str) -> Iterator[None]:
    with open(cache() / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def of_this_checkout(name: str) -> str:
    """For what Serac writes, since each checkout may have changed the writer."""
    return f"{name}-{hashlib.sha256(bytes(PROJECT)).hexdigest()[:8]}"


def cached(name: str, fill: Callable[[Path], None], *, afresh: bool = False) -> Path:
    """A folder that is filled in place, because Iceberg's paths are absolute.

    It is kept for later runs, unless they ask for it `afresh`.
    """
    folder = cache() / name
    with locked(name):
        if (afresh and name not in _filled) or not (folder / ".complete").exists():
            print(f"bench: generating {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / ".complete").touch()
            os.sync()
            _filled.add(name)
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder beside the cache, as /tmp may be in memory, where syncing costs nothing."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as folder:
        yield Path(folder)
