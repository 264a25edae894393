"""Spark's side, in local mode. usage: spark_worker THREADS"""

import os
import sys
from itertools import chain

from pyspark.sql import SparkSession

from bench.workers import MERGE, Cells, serve


class SparkWorker:
    def __init__(self, threads: str) -> None:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        self.spark = (
            SparkSession.Builder()
            .master(f"local[{threads}]")
            .config("spark.driver.memory", "8g")
            .config("spark.driver.extraClassPath", f"{os.environ['SERAC_JARS']}/*")
            .config("spark.ui.enabled", False)
            .config("spark.ui.showConsoleProgress", False)
            .config("spark.log.level", "ERROR")
            # The default, 200, is meant for a cluster.
            .config("spark.sql.shuffle.partitions", threads)
            .config(
                "spark.sql.extensions",
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
            )
            .getOrCreate()
        )

    def open(self, warehouse: str) -> None:
        """The catalog's rows go by its name, so the session is new and the name is not."""
        self.session = self.spark.newSession()
        settings = {
            "": "org.apache.iceberg.spark.SparkCatalog",
            ".type": "jdbc",
            ".uri": f"jdbc:sqlite:{warehouse}/catalog.db",
            ".warehouse": warehouse,
        }
        for key, value in settings.items():
            self.session.conf.set(f"spark.sql.catalog.default{key}", value)
        self.session.sql("USE default.bench")

    def merge(self, file: str) -> None:
        self.session.read.parquet(file).createOrReplaceTempView("changes")
        self.session.sql(MERGE.format(table="orders", changes="changes"))

    def add_files(self, folder: str) -> None:
        self.session.sql(
            f"CALL system.add_files('bench.orders', '`parquet`.`{folder}`', "
            f"parallelism => {self.spark.sparkContext.defaultParallelism})"
        )

    def call(self, statement: str) -> None:
        self.session.sql(statement).collect()

    def query(self, _name: str, sql: str) -> Cells:
        return chain.from_iterable(self.session.sql(sql).collect())

    def delete(self, condition: str) -> None:
        self.session.sql(f"DELETE FROM orders WHERE {condition}")


if __name__ == "__main__":
    worker = SparkWorker(sys.argv[1])
    names = ("open", "add_files", "query", "call", "merge", "delete")
    serve({name: getattr(worker, name) for name in names})
