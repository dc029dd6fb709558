import os
import re
import uuid

import pytest
from pyspark.sql import SparkSession

from tests.support.java import TARGET, class_path

# These size Spark for a small machine and keep it on loopback. None concerns the catalog.
LOCAL = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraClassPath": TARGET / "iceberg-spark-runtime.jar",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.session.timeZone": "UTC",
}


@pytest.fixture(scope="session")
def start_spark(tmp_path_factory):
    """One Spark serves the whole run. Each call gives a view of it with one server's catalog."""
    class_path()  # the build also fetches the runtime jar
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.config(map=LOCAL)
    builder.config("spark.sql.warehouse.dir", tmp_path_factory.mktemp("spark"))

    def start(server):
        printed = server.cli("config", "spark").stdout
        settings = dict(re.findall(r"^([^#=\n]+)=(.*)$", printed, re.MULTILINE))
        extensions = settings.pop("spark.sql.extensions")
        spark = builder.config("spark.sql.extensions", extensions).getOrCreate().newSession()
        for name, value in settings.items():
            spark.conf.set(name, value)
        return spark

    yield start
    if running := SparkSession.getActiveSession():
        running.stop()


@pytest.fixture(scope="module")
def spark_server(start_module_server):
    return start_module_server("--undrop-window", "0s")


@pytest.fixture(scope="module")
def spark(start_spark, spark_server):
    return start_spark(spark_server)


@pytest.fixture
def namespace(spark):
    """A new namespace, which is Spark's current one."""
    name = "n" + uuid.uuid4().hex[:12]
    spark.sql(f"CREATE NAMESPACE kochab.{name}")
    spark.sql(f"USE kochab.{name}")
    return name


@pytest.fixture
def sql(spark, namespace):
    """Runs a statement and gives its rows as tuples, sorted unless it orders them itself."""

    def run(statement):
        rows = [tuple(row) for row in spark.sql(statement).collect()]
        return rows if "ORDER BY" in statement else sorted(rows, key=repr)

    return run
