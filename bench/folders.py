"""Where generated data is kept between runs, and where a run writes."""

import fcntl
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def cache() -> Path:
    folder = Path(os.environ["SERAC_CACHE"]) / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def locked(name: str) -> Iterator[None]:
    with open(cache() / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder that is filled once, in place, because Iceberg's paths are absolute."""
    folder = cache() / name
    with locked(name):
        if not (folder / ".complete").exists():
            print(f"bench: generating {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / ".complete").touch()
            os.sync()
    return folder


def forget(name: str) -> None:
    (cache() / name / ".complete").unlink(missing_ok=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder beside the cache, as /tmp may be in memory, where syncing costs nothing."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as folder:
        yield Path(folder)
