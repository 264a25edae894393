"""What `./dev package` built, used where neither the checkout nor the build environment is."""

import os
import shlex
import shutil
import subprocess
import tarfile
from functools import cache
from pathlib import Path

import pytest

from tests.program import PROJECT

ORDERS = "id,country,amount\n1,DE,50\n2,FR,150\n3,DE,250\n"


def run(command, folder, environment):
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=3000
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


@cache
def exports():
    return run([PROJECT / "dev", "env"], PROJECT, os.environ)


def environment_folder():
    return run(["bash", "-c", exports() + 'echo -n "$CMAKE_PREFIX_PATH"'], PROJECT, os.environ)


@pytest.fixture
def elsewhere(tmp_path):
    """Runs a shell script in a folder with orders.csv, with empty folders mounted over those two.

    Where mounting is not allowed, the loader's log still shows that no library came from them.
    """
    (tmp_path / "orders.csv").write_text(ORDERS)
    hidden = [str(PROJECT), environment_folder()]
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    hide = "".join(f"mount -t tmpfs none {shlex.quote(folder)}\n" for folder in hidden)
    if subprocess.run([*unshare, "sh", "-ec", hide], capture_output=True).returncode != 0:
        unshare, hide = [], ""
    environment = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "HOME": str(tmp_path),
        "AWS_EC2_METADATA_DISABLED": "true",
        "LD_DEBUG": "libs",
        "LD_DEBUG_OUTPUT": str(tmp_path / "loader"),
    }

    def run_script(script):
        printed = run([*unshare, "bash", "-euc", hide + script], tmp_path, environment)
        loaded = "".join(log.read_text() for log in tmp_path.glob("loader.*"))
        assert "calling init" in loaded
        assert not [folder for folder in hidden if f"{folder}/" in loaded]
        return printed

    return run_script


@pytest.fixture
def in_build_environment(tmp_path):
    """Runs a shell script there, after `eval "$(./dev env)"`."""
    (tmp_path / "orders.csv").write_text(ORDERS)
    start = exports() + f"export CCACHE_BASEDIR={tmp_path} TMPDIR={tmp_path}\n"
    return lambda script: run(["bash", "-euc", start + script], tmp_path, os.environ)


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """The tarball's folder, renamed after unpacking."""
    folder = tmp_path_factory.mktemp("unpacked")
    (tarball,) = PROJECT.glob("dist/*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(folder, filter="data")
    return (folder / tarball.name.removesuffix(".tar.gz")).rename(folder / "moved")


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """Of a repository with the checkout's files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("git")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in run(listing, PROJECT, os.environ).split("\0"):
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(PROJECT / name, folder / name)
    commit = "git -c user.name=Serac -c user.email=serac@example.com commit -qm all"
    run(["sh", "-c", f"git init -qb main && git add -A && {commit}"], folder, os.environ)
    return folder.as_uri()


@pytest.fixture
def outside(tmp_path):
    """A small project that uses Serac, in the folder `outside`."""
    shutil.copytree(Path(__file__).parent / "outside", tmp_path / "outside")
