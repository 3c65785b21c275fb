"""One Spark session, driven by internal/testbed/spark.go.

The only argument is Spark's configuration, as JSON. Each line of standard input is a request, and gets one line
of standard output: {"schema": DDL, "rows": [...]} or {"error": text}. The session ends with the input.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyspark
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

# Spark's defaults would leave out nulls and cut timestamps to milliseconds.
EXACT_JSON = {"ignoreNullFields": "false", "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"}


def start(conf: dict[str, str]) -> SparkSession:
    # The pinned Spark, even if the user has another.
    os.environ.update(SPARK_HOME=pyspark.__path__[0], PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.Builder()
    for key, value in conf.items():
        builder.config(key, value)
    return builder.getOrCreate()


def load(spark: SparkSession, source: dict[str, Any]) -> DataFrame:
    options = source.get("options", {})
    return spark.read.load(source["path"], source["format"], source.get("schema"), **options)


def collect(frame: DataFrame) -> dict[str, Any]:
    """Returns each row as JSON text that the JVM wrote, so that no value passes through a Python type."""
    if not frame.columns:
        return {}
    rows = frame.select(f.to_json(f.struct("*"), EXACT_JSON)).collect()
    schema = ", ".join(f"{name} {kind}" for name, kind in frame.dtypes)
    return {"schema": schema, "rows": [row[0] for row in rows]}


@contextmanager
def settings(spark: SparkSession, conf: dict[str, str], zone: str | None) -> Iterator[None]:
    """Changes the session's settings and the JVM's time zone for one request."""
    jvm: Any = spark.sparkContext._jvm
    zones = jvm.java.util.TimeZone
    usual = zones.getDefault()
    try:
        if zone:
            zones.setDefault(zones.getTimeZone(zone))
        for key, value in conf.items():
            spark.conf.set(key, value)
        yield
    finally:
        zones.setDefault(usual)
        for key in conf:
            spark.conf.unset(key)


def serve(spark: SparkSession, request: dict[str, Any]) -> dict[str, Any]:
    with settings(spark, request.get("conf", {}), request.get("zone")):
        for name, source in request.get("views", {}).items():
            load(spark, source).createOrReplaceTempView(name)
        frame = spark.sql(request["sql"])
        if target := request.get("save"):
            frame.write.save(target["path"], target["format"], "append", **target.get("options", {}))
            return {}
        return collect(frame)


def main() -> None:
    # The JVM inherits standard output and logs to it, so replies get a private copy.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    spark = start(json.loads(sys.argv[1]))
    for line in sys.stdin.buffer:
        try:
            reply = serve(spark, json.loads(line))
        except Exception as error:  # noqa: BLE001 (any failure is the reply, and the session goes on)
            reply = {"error": str(error)}
        print(json.dumps(reply), file=replies, flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
