"""Real services, each started when a test first asks for it and shared by the rest."""

import pytest

from tests.services.harness.minio import start_minio
from tests.services.harness.postgres import start_postgres


@pytest.fixture(scope="session")
def minio():
    with start_minio() as service:
        yield service


@pytest.fixture(scope="session")
def postgres():
    with start_postgres() as service:
        yield service
