import socket

import pytest

from tests.services.harness.processes import HOST
from tests.services.harness.proxy import Proxy
from tests.services.storage.lakes import Lake, PyIcebergPeer, SparkPeer
from tests.services.storage.stores import AzureStore, GcsStore, HdfsStore, S3Store

STORES = {
    "s3": (S3Store, "minio"),
    "azure": (AzureStore, "azurite"),
    "gcs": (GcsStore, "gcs"),
    "hdfs": (HdfsStore, "hdfs", "spark"),
}


@pytest.fixture
def kind():
    """Tests of other stores parametrize it."""
    return "s3"


@pytest.fixture
def store(kind, request):
    new_store, *services = STORES[kind]
    return new_store(*map(request.getfixturevalue, services))


@pytest.fixture
def proxy(store):
    with Proxy(store.origin) as running:
        yield running


@pytest.fixture
def deaf_address():
    """A port that is taken, but refuses connections."""
    with socket.socket() as holder:
        holder.bind((HOST, 0))
        yield f"{HOST}:{holder.getsockname()[1]}"


@pytest.fixture
def lake(store, proxy, tmp_path):
    return Lake(store, proxy, tmp_path)


@pytest.fixture
def peer(lake, request):
    """Another engine. PyIceberg would need libhdfs for HDFS."""
    if lake.store.kind == "hdfs":
        return SparkPeer(lake, request.getfixturevalue("spark"))
    return PyIcebergPeer(lake)
