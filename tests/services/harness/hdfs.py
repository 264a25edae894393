"""Hadoop's MiniDFSCluster: a name node and a data node, with WebHDFS."""

import getpass
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from tests.services.harness.java import compiled, hadoop_xml
from tests.services.harness.processes import HOST, free_ports, installed, running, scratch

# Hadoop's default is 1,000 entries, which take long to write.
LISTING_PAGE = 20


@dataclass(frozen=True)
class Hdfs:
    rpc_address: str  # host:port
    http_address: str
    user: str  # the superuser; permissions hold for all others

    @property
    def uri(self) -> str:
        return f"hdfs://{self.rpc_address}"

    @property
    def webhdfs_uri(self) -> str:
        return f"webhdfs://{self.http_address}"

    def properties(self) -> dict[str, str]:
        host, _, port = self.rpc_address.partition(":")
        return {"hdfs.host": host, "hdfs.port": port, "hdfs.user": self.user}


@contextmanager
def start_hdfs(settings: Mapping[str, str] | None = None) -> Iterator[Hdfs]:
    """`settings` are those of hdfs-site.xml."""
    rpc, http = map(str, free_ports(2))
    with scratch("hdfs") as folder:
        own = {
            "dfs.datanode.hostname": HOST,
            "dfs.ls.limit": str(LISTING_PAGE),
            "hadoop.tmp.dir": str(folder),
        }
        (folder / "hdfs-site.xml").write_text(hadoop_xml(own | dict(settings or {})))
        command = compiled("MiniHdfs", str(installed("jars/hdfs/*")), folder)
        with running([*command, rpc, http], folder) as process:
            process.wait_until((folder / "ready").exists)
            yield Hdfs(f"{HOST}:{rpc}", f"{HOST}:{http}", getpass.getuser())
