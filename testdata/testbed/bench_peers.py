"""Times one write by DuckDB or delta-rs. Arguments: the peer, the input file, its columns as DDL, the table.

Prints the seconds, without Python's start, and the number of rows that the table then holds.
"""

import json
import sys
import time
from pathlib import Path

import duckdb
from deltalake import DeltaTable, WriterProperties, write_deltalake

PARTITION = "l_shipmode"
KEY = ("l_orderkey", "l_linenumber")
PRECOMBINE = "l_suppkey"


def scan(path: str, schema: str) -> duckdb.DuckDBPyRelation:
    if path.endswith(".parquet"):
        return duckdb.read_parquet(path)
    duckdb.execute(f"create table shape ({schema})")
    shape = duckdb.table("shape")
    return duckdb.read_csv(path, header=True, columns=dict(zip(shape.columns, map(str, shape.types), strict=True)))


def write_parquet(rows: duckdb.DuckDBPyRelation, table: str) -> None:
    rows.write_parquet(table, compression="zstd", partition_by=[PARTITION])


def write_delta(rows: duckdb.DuckDBPyRelation, table: str) -> None:
    batches = rows.to_arrow_reader()
    zstd = WriterProperties(compression="ZSTD")
    if not Path(table).exists():
        write_deltalake(table, batches, partition_by=[PARTITION], writer_properties=zstd)
        return
    same_row = " and ".join(f"stored.{name} = given.{name}" for name in (*KEY, PARTITION))
    (
        DeltaTable(table)
        .merge(batches, same_row, source_alias="given", target_alias="stored", writer_properties=zstd)
        .when_matched_update_all(f"given.{PRECOMBINE} >= stored.{PRECOMBINE}")
        .when_not_matched_insert_all()
        .execute()
    )


def main(peer: str, path: str, schema: str, table: str) -> None:
    duckdb.execute("set enable_progress_bar = false")
    started = time.perf_counter()
    {"duckdb": write_parquet, "delta-rs": write_delta}[peer](scan(path, schema), table)
    seconds = time.perf_counter() - started

    rows = DeltaTable(table).count() if peer == "delta-rs" else len(duckdb.read_parquet(f"{table}/*/*.parquet"))
    print(json.dumps({"seconds": seconds, "rows": rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
