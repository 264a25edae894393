"""One warehouse and one Spark session for all these tests, each of which has tables of its own."""

import os
import subprocess
from importlib.metadata import distribution
from itertools import count
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

from tests.interop.engines import JavaEngine, PyIcebergEngine, jdbc_properties
from tests.interop.sql_engines import SeracEngine, SparkEngine
from tests.interop.twins import Twins

TABLE_NUMBERS = count()


@pytest.fixture(scope="session")
def serac(new_serac):
    engine = SeracEngine(new_serac())
    engine.sql("CREATE NAMESPACE db")
    return engine


@pytest.fixture(scope="session")
def warehouse(serac):
    return serac.warehouse


@pytest.fixture(scope="session")
def pyiceberg(warehouse):
    return PyIcebergEngine(warehouse)


@pytest.fixture(scope="session")
def spark_session(warehouse, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    jars = ":".join(map(str, Path(os.environ["SERAC_JARS"]).glob("*.jar")))
    spark_jars = distribution("pyspark").locate_file("pyspark/jars")
    javac = [f"{os.environ['JAVA_HOME']}/bin/javac", "-proc:none", "-d", folder]
    sources = Path(__file__).parent.glob("*.java")
    subprocess.run([*javac, "-cp", f"{jars}:{spark_jars}/*", *sources], check=True)

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    catalog = jdbc_properties(warehouse) | {"type": "jdbc", "cache-enabled": "false"}
    catalog["jdbc.schema-version"] = "V1"
    settings = {
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": f"{jars}:{folder}",
        "spark.sql.warehouse.dir": folder,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.defaultCatalog": "default",
        "spark.sql.catalog.default": "org.apache.iceberg.spark.SparkCatalog",
        **{f"spark.sql.catalog.default.{key}": value for key, value in catalog.items()},
        # The tables are tiny, so compiling costs more than it saves.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def java(spark_session, warehouse):
    return JavaEngine(spark_session, warehouse)


@pytest.fixture(scope="session")
def spark(spark_session, java):
    return SparkEngine(spark_session, java)


@pytest.fixture(scope="session")
def new_table():
    """Gives names that no table has."""
    return lambda: f"db.t{next(TABLE_NUMBERS)}"


@pytest.fixture
def table(new_table):
    return new_table()


@pytest.fixture
def twins(serac, spark, new_table):
    return Twins(serac, spark, [new_table(), new_table()])


@pytest.fixture(params=["spark", "java", "pyiceberg"])
def peer(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[1, 2, 3], ids="v{}".format)
def version(request):
    return request.param


@pytest.fixture
def writer(request):
    """An engine named by an indirect parameter; see directions.py."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def reader(request):
    return request.getfixturevalue(request.param)
