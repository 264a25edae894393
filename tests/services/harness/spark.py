"""A local Spark with Iceberg's runtime, its AWS bundle, and drivers for SQLite and PostgreSQL."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pyspark import SparkContext
from pyspark.sql import SparkSession

from tests.services.harness.aws import Credentials
from tests.services.harness.java import QUICK_START
from tests.services.harness.metastore import Metastore
from tests.services.harness.processes import (
    HOST,
    fresh_name,
    installed,
    isolated_environment,
    scratch,
)

EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
# Java's Glue client has no properties for credentials. Moto takes these, and MinIO refuses them.
FALLBACK_CREDENTIALS = Credentials("nobody", "nobody")
CATALOG_DEFAULTS = {"cache-enabled": "false", "io-impl": "org.apache.iceberg.io.ResolvingFileIO"}


@dataclass(frozen=True)
class Spark:
    session: SparkSession

    def add_catalog(self, properties: Mapping[str, str], name: str | None = None) -> str:
        """Returns the name. Spark keeps a catalog once it is used, so a name serves only once."""
        name = name or fresh_name("catalog")
        self.session.conf.set(f"spark.sql.catalog.{name}", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in (CATALOG_DEFAULTS | dict(properties)).items():
            self.session.conf.set(f"spark.sql.catalog.{name}.{key}", value)
        return name

    def query(self, sql: str) -> list[dict[str, Any]]:
        return [row.asDict(recursive=True) for row in self.session.sql(sql).collect()]


def hive_settings(metastore: Metastore, folder: Path) -> dict[str, str]:
    return {
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": f"file://{metastore.warehouse}",
        "spark.hadoop.hive.metastore.uris": metastore.uri,
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
        "spark.hadoop.hive.exec.scratchdir": str(folder / "hive"),
        "spark.hadoop.hive.exec.local.scratchdir": str(folder / "hive-local"),
        "spark.hadoop.hive.downloaded.resources.dir": str(folder / "hive-resources"),
    }


def end_jvm() -> None:
    """Stopping a session leaves its JVM running until the JVM's input closes."""
    gateway: Any = SparkContext._gateway
    gateway.shutdown()
    gateway.proc.stdin.close()
    gateway.proc.wait()
    SparkContext._gateway = SparkContext._jvm = None


@contextmanager
def start_spark(
    catalogs: Mapping[str, Mapping[str, str]] | None = None,
    settings: Mapping[str, str] | None = None,
    metastore: Metastore | None = None,
) -> Iterator[Spark]:
    """`catalogs` are properties by name. A process can have one Spark at a time.

    With a `metastore`, Spark's own catalog keeps ordinary Hive tables there.
    """
    with scratch("spark") as folder:
        jars = f"{os.environ['SERAC_JARS']}/*:{installed('jars/spark/*')}"
        own = {
            "spark.master": "local[2]",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.driver.extraClassPath": jars,
            "spark.sql.warehouse.dir": str(folder),
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.extensions": EXTENSIONS,
            # For tiny tables, compiling costs more than it saves.
            "spark.driver.extraJavaOptions": " ".join([*QUICK_START, f"-Djava.io.tmpdir={folder}"]),
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.shuffle.partitions": "1",
        }
        if metastore:
            own |= hive_settings(metastore, folder)
        environment = isolated_environment() | FALLBACK_CREDENTIALS.environment()
        with patch.dict(os.environ, environment, clear=True, SPARK_LOCAL_IP=HOST):
            spark = Spark(
                SparkSession.Builder().config(map={**own, **(settings or {})}).getOrCreate()
            )
        try:
            for name, properties in (catalogs or {}).items():
                spark.add_catalog(properties, name)
            yield spark
        finally:
            spark.session.stop()
            end_jvm()
