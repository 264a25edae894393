"""The Hive Metastore over Thrift, with the tables that its locks need."""
# mypy: disable-error-code="import-untyped"

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from hive_metastore.ThriftHiveMetastore import Client
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

from tests.services.harness.java import compiled, hadoop_xml, java, spark_jars
from tests.services.harness.postgres import start_postgres
from tests.services.harness.processes import HOST, accepts, free_port, installed, running, scratch

PACKAGE = "org.apache.hadoop.hive.metastore"


class Connection:
    """Not a generator, which would fail to pass on Thrift's immutable exceptions."""

    def __init__(self, host: str, port: int) -> None:
        self.transport = TBufferedTransport(TSocket(host, port))

    def __enter__(self) -> Any:
        self.transport.open()
        return Client(TBinaryProtocol(self.transport))

    def __exit__(self, *_: object) -> None:
        self.transport.close()


@dataclass(frozen=True)
class Metastore:
    port: int
    warehouse: Path
    version: int
    host: str = HOST

    @property
    def uri(self) -> str:
        return f"thrift://{self.host}:{self.port}"

    def properties(self) -> dict[str, str]:
        return {"type": "hive", "uri": self.uri, "warehouse": f"file://{self.warehouse}"}

    def client(self) -> AbstractContextManager[Any]:
        """A Thrift client, whose messages are in `hive_metastore.ttypes`."""
        return Connection(self.host, self.port)


@contextmanager
def hive2(metastore: Metastore, folder: Path, settings: dict[str, str]) -> Iterator[list[str]]:
    """The command for Hive 2.3, from the jars that Spark ships, on Derby."""
    own = {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:database;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "datanucleus.connectionPoolingType": "DBCP",
    }
    (folder / "hive-site.xml").write_text(hadoop_xml(own | settings))
    (folder / "derby.properties").write_text("derby.system.durability=test\n")
    command = compiled("Hive2Metastore", f"{spark_jars()}/*", folder)
    yield [*command, metastore.host, str(metastore.port)]


@contextmanager
def hive4(metastore: Metastore, folder: Path, settings: dict[str, str]) -> Iterator[list[str]]:
    """The command for Hive 4, on PostgreSQL: its conditional alter_table fails on Derby."""
    schema = installed("opt/hive/scripts/metastore/upgrade/postgres/hive-schema-4.0.0.postgres.sql")
    libraries = ("opt/hive/lib", "jars/hive", "jars/hdfs")
    with start_postgres() as postgres:
        postgres.query(schema.read_text())
        own = {
            "javax.jdo.option.ConnectionDriverName": "org.postgresql.Driver",
            "javax.jdo.option.ConnectionURL": postgres.properties()["uri"],
            "javax.jdo.option.ConnectionUserName": postgres.user,
            "javax.jdo.option.ConnectionPassword": postgres.password,
            "metastore.thrift.bind.host": metastore.host,
            # As Iceberg's manual advises. Hive 2 keeps the default, so that both are tested.
            "metastore.disallow.incompatible.col.type.changes": "false",
            # The defaults name classes of Hive's query engine.
            "metastore.expression.proxy": f"{PACKAGE}.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": f"{PACKAGE}.events.EventCleanerTask",
        }
        (folder / "metastore-site.xml").write_text(hadoop_xml(own | settings))
        command = java(":".join(f"{installed(library)}/*" for library in libraries), folder)
        yield [*command, f"{PACKAGE}.HiveMetaStore", "-p", str(metastore.port)]


@contextmanager
def start_metastore(
    version: Literal[2, 4] = 2, settings: Mapping[str, str] | None = None
) -> Iterator[Metastore]:
    """`settings` are Hive's, such as hive.txn.timeout.

    Version 4 lacks the call `get_table`, without which Spark and PyIceberg cannot use it.
    """
    with scratch("metastore") as folder:
        metastore = Metastore(free_port(), folder / "warehouse", version)
        metastore.warehouse.mkdir()
        common = {
            "hive.metastore.warehouse.dir": f"file://{metastore.warehouse}",
            "hive.metastore.schema.verification": "false",
        }
        prepare = hive2 if version == 2 else hive4
        with (
            prepare(metastore, folder, common | dict(settings or {})) as command,
            running(command, folder) as process,
        ):
            process.wait_until(lambda: accepts(metastore.port))
            yield metastore
