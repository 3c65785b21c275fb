"""Writes the Parquet files of this folder with pyarrow, DuckDB and Spark."""

import decimal
import os
import shutil
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
from pyspark.sql import SparkSession


def with_pyarrow() -> None:
    wide = decimal.Decimal("-1234567890123456789012345678901234567890.5")
    table = pa.table(
        {
            "tiny": pa.array([-128, None], pa.int8()),
            "unsigned": pa.array([2**64 - 1, None], pa.uint64()),
            "half": pa.array([1.5, None], pa.float16()),
            "category": pa.array(["a", None]).dictionary_encode(),
            "large": pa.array(["b", None], pa.large_string()),
            "wide": pa.array([wide, None], pa.decimal256(50, 1)),
            "nothing": pa.nulls(2),
            "pair": pa.array([[1, 2], [3, None]], pa.list_(pa.int32(), 2)),
        }
    )
    pq.write_table(table, "pyarrow.parquet", data_page_version="2.0", write_page_checksum=True)

    times = [1000, None, 1001, -1000]
    table = pa.table(
        {
            "at": pa.array(times, pa.timestamp("ns")),
            "all": pa.array([[], [None, 7, 8], [2000], [3000, 9]], pa.list_(pa.timestamp("ns"))),
        }
    )
    pq.write_table(table, "pyarrow-int96-nanos.parquet", use_deprecated_int96_timestamps=True, store_schema=False)


def with_duckdb() -> None:
    duckdb.sql("""copy (select * from (values
        (-1.5::decimal(4,1), -1.5::decimal(18,1), -1.5::decimal(38,1), 'a'::enum('a'), '{"a":1}'::json,
         '00112233-4455-6677-8899-aabbccddeeff'::uuid, time '01:02:03.5', timestamp '2024-01-31 10:00:00',
         map {1: [{'x': 1}, null]}),
        (null, null, null, null, null, null, null, null, null)
        ) t(small, medium, large, choice, doc, id, clock, wall, nested))
        to 'duckdb.parquet' (parquet_version v2, compression zstd)""")


def with_spark() -> None:
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )

    def write(
        name: str,
        query: str,
        zone: str = "UTC",
        rebase: str = "CORRECTED",
        timestamps: str = "INT96",
        legacy: bool = False,
        codec: str = "snappy",
    ) -> None:
        spark.conf.set("spark.sql.session.timeZone", zone)
        for key, value in {
            "datetimeRebaseModeInWrite": rebase,
            "int96RebaseModeInWrite": rebase,
            "outputTimestampType": timestamps,
            "writeLegacyFormat": str(legacy),
        }.items():
            spark.conf.set("spark.sql.parquet." + key, value)
        with tempfile.TemporaryDirectory() as folder:
            spark.sql(query).coalesce(1).write.mode("overwrite").parquet(folder, compression=codec)
            shutil.copy(next(Path(folder).glob("part-*")), name)

    # Elements that cannot be null make two-level lists; the others make Hive's "bag".
    write(
        "spark-legacy-lists.parquet",
        """select * from values
        (array(1, 2), array(array(1), array(2, 3)), array(named_struct('a', 1), named_struct('a', 2)),
         array(named_struct('a', array(1, 2))), array(map('k', 1), map('l', 2, 'm', 3)), array(1, null), -1.5BD),
        (null, null, null, null, null, null, null)
        t(ints, lists, structs, boxed, maps, bag, amount)""",
        legacy=True,
        codec="lz4",
    )

    times = """select date(t) day, timestamp(t) at, array(timestamp(t)) nested from values
        ('0001-01-01 00:00:00'), ('1500-03-01 12:00:00'), ('1582-10-15 00:00:00'),
        ('1969-12-31 23:59:59.999999'), ('9999-12-31 23:59:59.999999') v(t)"""
    write("spark-int96.parquet", times)
    write("spark-julian-int96.parquet", times, rebase="LEGACY")
    write("spark-julian-micros.parquet", times, rebase="LEGACY", timestamps="TIMESTAMP_MICROS")
    write("spark-julian-paris.parquet", times, rebase="LEGACY", zone="Europe/Paris")
    spark.stop()


os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.chdir(Path(__file__).parent)
with_pyarrow()
with_duckdb()
with_spark()
