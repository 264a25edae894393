"""The Hive Metastore over Thrift, on Derby, with the tables that its locks need."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from hive_metastore.ThriftHiveMetastore import Client
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

from tests.services.harness.java import compiled, hadoop_xml, java, spark_jars
from tests.services.harness.processes import HOST, accepts, free_port, installed, running, scratch

PACKAGE = "org.apache.hadoop.hive.metastore"
DATABASE = "jdbc:derby:database;create=true"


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

    @contextmanager
    def client(self) -> Iterator[Any]:
        """A Thrift client, whose messages are in `hive_metastore.ttypes`."""
        transport = TBufferedTransport(TSocket(self.host, self.port))
        with closing(transport):
            transport.open()
            yield Client(TBinaryProtocol(transport))


def prepare_hive2(metastore: Metastore, folder: Path, settings: dict[str, str]) -> list[str]:
    """Hive 2.3, from the jars that Spark ships."""
    own = {"datanucleus.schema.autoCreateAll": "true", "datanucleus.connectionPoolingType": "DBCP"}
    (folder / "hive-site.xml").write_text(hadoop_xml(own | settings))
    command = compiled("Hive2Metastore", f"{spark_jars()}/*", folder)
    return [*command, metastore.host, str(metastore.port)]


def prepare_hive4(metastore: Metastore, folder: Path, settings: dict[str, str]) -> list[str]:
    own = {
        "metastore.thrift.bind.host": metastore.host,
        # The defaults name classes of Hive's query engine.
        "metastore.expression.proxy": f"{PACKAGE}.DefaultPartitionExpressionProxy",
        "metastore.task.threads.always": f"{PACKAGE}.events.EventCleanerTask",
    }
    (folder / "metastore-site.xml").write_text(hadoop_xml(own | settings))
    libraries = ("opt/hive/lib", "jars/hive", "jars/hdfs")
    command = java(":".join(f"{installed(library)}/*" for library in libraries), folder)
    schema = installed("opt/hive/scripts/metastore/upgrade/derby/hive-schema-4.0.0.derby.sql")
    sqlline = ["sqlline.SqlLine", "--silent=true", f"--run={schema}"]
    with running([*command, *sqlline, "-u", DATABASE, "-n", "APP", "-p", ""], folder) as process:
        process.wait_for_success()
    return [*command, f"{PACKAGE}.HiveMetaStore", "-p", str(metastore.port)]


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
        (folder / "derby.properties").write_text("derby.system.durability=test\n")
        common = {
            "javax.jdo.option.ConnectionURL": DATABASE,
            "hive.metastore.warehouse.dir": f"file://{metastore.warehouse}",
            "hive.metastore.schema.verification": "false",
        }
        prepare = prepare_hive2 if version == 2 else prepare_hive4
        with running(prepare(metastore, folder, common | dict(settings or {})), folder) as process:
            process.wait_until(lambda: accepts(metastore.port))
            yield metastore
