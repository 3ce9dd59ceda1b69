"""UDFs that raise if a call is repeated or an iterator is restarted. Workers import this module.

Each takes a call site's name, an element's path, and a value. `mix` returns a number, and `pad` a string
whose length is the value.
"""

from typing import Iterator, Tuple

import pandas as pd
from pyspark.sql import functions as F

import iterator_udfs

UNCOUNTED_SITE = "uncounted"
READERS = {
    reader.__name__: reader for reader in [iterator_udfs.read_on_demand, *iterator_udfs.READ_AHEAD_READERS]
}
READ_AHEAD_EVAL_TYPES = [reader.__name__ for reader in iterator_udfs.READ_AHEAD_READERS]
IMMEDIATE_EVAL_TYPES = ["pickled", "pickled", "optimized", "pandas", "read_on_demand"]

recorded_events = set()


def record_once(*event):
    assert event not in recorded_events, f"repeated: {event}"
    if event[0] != UNCOUNTED_SITE:
        recorded_events.add(event)


def mix(site, path, value):
    record_once(site, path)
    return (3 * int(value) + len(path)) % 97


def pad(site, path, length):
    record_once(site, path)
    return "x" * int(length)


def create_udf(function, return_type, eval_type):
    def apply_to_series(sites, paths, values):
        return pd.Series(list(map(function, sites, paths, values)))

    def apply_to_batches(batches: Iterator[Tuple[pd.Series, pd.Series, pd.Series]]) -> Iterator[pd.Series]:
        dfs = (pd.DataFrame(dict(enumerate(batch))) for batch in batches)
        for index, df in enumerate(READERS[eval_type](dfs)):
            assert len(df) > 0
            if index == 0:
                record_once(df[0].iloc[0], "start")
            yield apply_to_series(df[0], df[1], df[2])

    if eval_type in READERS:
        return F.pandas_udf(apply_to_batches, return_type)
    if eval_type == "pandas":
        return F.pandas_udf(apply_to_series, return_type)
    return F.udf(function, return_type, useArrow=eval_type == "optimized")


def register_udfs(spark):
    for eval_type in {*IMMEDIATE_EVAL_TYPES, *READ_AHEAD_EVAL_TYPES}:
        spark.udf.register(f"mix_{eval_type}", create_udf(mix, "long", eval_type))
        spark.udf.register(f"pad_{eval_type}", create_udf(pad, "string", eval_type))
    spark.udf.register("compiled_mix", F.udf(lambda value: (3 * value + 1) % 97, "long", useArrow=False))
