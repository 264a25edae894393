"""Marks that run a test with Serac as the writer and each peer as the reader, and the reverse."""

import pytest

PEERS = ("spark", "java", "pyiceberg")


def both_ways(*, peers=PEERS, versions=(1, 2, 3)):
    """Gives a test its writer, reader and version. PyIceberg can only read version 3."""
    cases = [
        pytest.param(writer, reader, version, id=f"{writer}-to-{reader}-v{version}")
        for peer in peers
        for writer, reader in (("serac", peer), (peer, "serac"))
        for version in versions
        if (writer, version) != ("pyiceberg", 3)
    ]
    return pytest.mark.parametrize("writer, reader, version", cases, indirect=["writer", "reader"])
