"""Writes the benchmark's inputs into the current folder. Arguments: the TPC-H scale and the columns as DDL."""

import subprocess
import sys
from pathlib import Path

import duckdb

SEED = 1
SMALL_ROWS = 1000


def main(scale: str, schema: str) -> None:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    for kind in ("csv", "parquet"):
        subprocess.run([generator, kind, "--quiet", "--scale-factor", scale, "--tables", "lineitem"], check=True)

    # A seeded hash of the key picks the rows, so the choice does not depend on the number of threads.
    percentile = f"hash(concat_ws('/', {SEED}, l_orderkey, l_linenumber)) % 100"
    duckdb.execute(f"""
        create table lineitem ({schema});
        copy lineitem from 'lineitem.csv' (header);
        copy (from lineitem limit {SMALL_ROWS}) to 'small.csv';
        copy (
            select * replace (l_quantity + 1 as l_quantity, 'U' as l_linestatus, reverse(l_comment) as l_comment)
            from lineitem where {percentile} < 10
            union all
            select * replace (l_orderkey + (select max(l_orderkey) from lineitem) as l_orderkey)
            from lineitem where {percentile} = 10
            order by l_orderkey, l_linenumber
        ) to 'upsert.csv';
    """)


if __name__ == "__main__":
    main(*sys.argv[1:])
