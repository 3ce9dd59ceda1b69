"""The Spark driver that overhead_benchmark.py runs as a subprocess. Its optional argument is the agent jar.

It prints its start time in seconds. Then, for each line on standard input, it plans QUERIES and prints the
seconds that this took.
"""

import sys
from pathlib import Path
from time import perf_counter

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from .environment import start_spark
from .timing import measure_seconds

QUERIES = [
    "SELECT k, sum(id), avg(id * 2) FROM t WHERE id > 3 GROUP BY k HAVING count(*) > 1 ORDER BY 2",
    "SELECT l.id, rank() OVER (PARTITION BY l.k ORDER BY r.id) FROM t l JOIN t r ON l.k = r.k",
    "SELECT id FROM t WHERE k IN (SELECT max(k) FROM t) AND exists(a, x -> x > id)",
    "SELECT aggregate(transform(a, x -> x + k), 0L, (acc, x) -> acc + x), identity(id) FROM t",
    f"SELECT {', '.join(f'if(id > {n}, k + {n}, id) AS c{n}' for n in range(40))} FROM t",
]


def plan_queries(spark: SparkSession, queries: list[str]) -> None:
    for query in queries:
        spark.sql(query)._jdf.queryExecution().executedPlan()


def main(agent_jar: Path | None) -> None:
    start_time = perf_counter()
    with start_spark(agent_jar) as spark:
        # Spark loads the classes that the agent instruments during the first query.
        plan_queries(spark, ["SELECT 1"])
        start_seconds = perf_counter() - start_time
        spark.udf.register("identity", F.udf(lambda x: x, "bigint", useArrow=False))
        spark.range(9).selectExpr("id", "id % 3 AS k", "array(id, 1) AS a").createTempView("t")
        print(start_seconds, flush=True)
        for _ in sys.stdin:
            print(measure_seconds(lambda: plan_queries(spark, QUERIES)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
