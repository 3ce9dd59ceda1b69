"""The agent keeps no state per query: under load, the driver's heap does not grow and results are correct."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from waiting import wait_until

pytestmark = [pytest.mark.no_reference, pytest.mark.modes("classic")]

THREAD_COUNT = 4

# Every query's UDF captures this many random bytes, so that a retained plan is measurable.
PAYLOAD_BYTES = 200_000

# For each path, a query over [1, 2] and its result when f(x) is x + n.
QUERIES = [
    ("lift", "transform(v, x -> f(x))", lambda n: [1 + n, 2 + n]),
    ("replay", "aggregate(v, 0L, (acc, x) -> f(acc) + x)", lambda n: 2 * n + 3),
    (
        "callback",
        "aggregate(v, 0L, (acc, x) -> f(bigint(regexp_replace(string(acc), 'x', ''))) + x)",
        lambda n: 2 * n + 3,
    ),
]


def run_query(session, n, executed_fraction):
    path, expression, expected = QUERIES[n % len(QUERIES)]
    payload = os.urandom(PAYLOAD_BYTES)
    session.udf.register("f", lambda x: x + n if payload else None, "long")
    result = session.sql(f"SELECT {expression} FROM (SELECT array(id + 1, 2L) AS v FROM range(0, 1, 1, 1))")
    # Not explain(), which prints: threads cannot each capture stdout.
    assert f"{path}[f]" in result._jdf.queryExecution().executedPlan().toString()
    if int((n + 1) * executed_fraction) > int(n * executed_fraction):
        assert result.collect() == [(expected(n),)]


def run_queries(spark, query_numbers, executed_fraction):
    def run_in_new_session(thread_query_numbers):
        session = spark.newSession()
        for n in thread_query_numbers:
            run_query(session, n, executed_fraction)

    queries_per_thread = -(-len(query_numbers) // THREAD_COUNT)
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        list(
            pool.map(
                run_in_new_session,
                [
                    query_numbers[i * queries_per_thread : (i + 1) * queries_per_thread]
                    for i in range(THREAD_COUNT)
                ],
            )
        )


def measure_live_heap_bytes(spark):
    gc.collect()  # Python's proxies keep their JVM objects alive.
    jvm = spark.sparkContext._jvm
    jvm.System.gc()
    runtime = jvm.Runtime.getRuntime()
    return runtime.totalMemory() - runtime.freeMemory()


@pytest.mark.timeout(1800)
def test_heap_is_flat_over_many_queries_from_several_threads_and_sessions(request, spark):
    query_count, executed_fraction = request.config.option.load_queries, request.config.option.load_executed
    spark.sparkContext.setLogLevel("ERROR")
    warm_up_count = query_count // 10
    run_queries(spark, range(warm_up_count), executed_fraction)
    baseline_bytes = measure_live_heap_bytes(spark)
    run_queries(spark, range(warm_up_count, query_count), executed_fraction)
    # Retaining the plans of any one evaluation path would take twice as many bytes.
    max_growth_bytes = (query_count - warm_up_count) * PAYLOAD_BYTES // (2 * len(QUERIES))
    wait_until(
        lambda: measure_live_heap_bytes(spark) - baseline_bytes < max_growth_bytes,
        f"the heap is within {max_growth_bytes} bytes of {baseline_bytes}",
    )
    final_bytes = measure_live_heap_bytes(spark)
    print(f"heap: {baseline_bytes} bytes after {warm_up_count} queries, {final_bytes} after {query_count}")
