"""Real services, each started when a test first asks for it and shared by the rest.

A test keeps to its own bucket, database or namespace. For a service with other settings, it calls
the harness's `start_` function itself.
"""

from functools import partial

import pytest

from tests.services.clients import new_client
from tests.services.harness.azurite import start_azurite
from tests.services.harness.browser import start_browser
from tests.services.harness.compatibility_kit import run_compatibility_kit
from tests.services.harness.gcs import start_gcs
from tests.services.harness.hdfs import start_hdfs
from tests.services.harness.java import QUICK_START
from tests.services.harness.java_rest import start_java_rest
from tests.services.harness.kafka import start_kafka
from tests.services.harness.metastore import start_metastore
from tests.services.harness.minio import start_minio
from tests.services.harness.moto import start_moto
from tests.services.harness.postgres import start_postgres
from tests.services.harness.spark import start_spark
from tests.services.harness.trino import start_trino


@pytest.fixture
def client(tmp_path):
    """A function that gives the program for a catalog's properties."""
    return partial(new_client, tmp_path)


@pytest.fixture(scope="session")
def minio():
    with start_minio() as service:
        yield service


@pytest.fixture(scope="session")
def azurite():
    with start_azurite() as service:
        yield service


@pytest.fixture(scope="session")
def gcs():
    with start_gcs() as service:
        yield service


@pytest.fixture(scope="session")
def hdfs():
    with start_hdfs() as service:
        yield service


@pytest.fixture(scope="session")
def postgres():
    with start_postgres() as service:
        yield service


@pytest.fixture(scope="session")
def kafka():
    with start_kafka() as service:
        yield service


@pytest.fixture(scope="session")
def moto():
    with start_moto() as service:
        yield service


@pytest.fixture(scope="session")
def metastore():
    """Hive 2.3."""
    with start_metastore() as service:
        yield service


@pytest.fixture(scope="session")
def metastore4():
    """Hive 4.0.1, which Spark and PyIceberg cannot use."""
    with start_metastore(4) as service:
        yield service


@pytest.fixture(scope="session")
def java_rest():
    """On SQLite, with its tables in a folder."""
    with start_java_rest(java_options=QUICK_START) as service:
        yield service


@pytest.fixture(scope="session")
def java_rest_on_minio(minio):
    """On SQLite. Clients bring their own credentials for MinIO."""
    warehouse, keys = f"s3://{minio.new_bucket()}", minio.properties()
    with start_java_rest(warehouse, properties=keys, java_options=QUICK_START) as service:
        yield service


@pytest.fixture(scope="session")
def compatibility_kit():
    """A function: each call starts a JVM."""
    return run_compatibility_kit


@pytest.fixture(scope="session")
def spark(metastore):
    """Its own catalog keeps ordinary Hive tables in the metastore."""
    with start_spark(metastore=metastore) as service:
        yield service


@pytest.fixture(scope="session")
def trino():
    with start_trino() as service:
        yield service


@pytest.fixture(scope="session")
def browser():
    with start_browser() as service:
        yield service
