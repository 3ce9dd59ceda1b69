"""With `spark.elementwise.scope=all`, a random query gives the rows or the error that stock Spark gives.

SCOPE_QUERIES       how many queries to run
SCOPE_FIRST_SEED    the seed of the first
"""

import os
import re
from collections import Counter
from dataclasses import dataclass

import pytest
from pyspark.sql import functions as F

from plans import explain_plan

from ..query_result import override_conf
from .generator import QUERY_TEMPLATES, generate_query
from .table import create_relations
from .udfs import UDFS

QUERY_COUNT = int(os.environ.get("SCOPE_QUERIES", "100"))
FIRST_SEED = int(os.environ.get("SCOPE_FIRST_SEED", "0"))
QUERIES_PER_TABLE = 100
MAX_REPORTS = 8


@dataclass(frozen=True)
class Failure:
    exception_class: str
    cause: str
    """The class of the Python exception in the worker, or else Spark's error class."""


def register_udfs(spark, names, registered_names):
    for name in set(names) - registered_names:
        function_name, kind = name.rsplit("_", 1)
        spec = UDFS[function_name]
        udf = F.udf(spec.function, spec.return_type, useArrow=kind == "arrow")
        spark.udf.register(name, udf if spec.is_deterministic else udf.asNondeterministic())
        registered_names.add(name)


def run_query(spark, sql, scope):
    """Returns the schema and the sorted rows, or a Failure, and then the plan or the error message."""
    spark.conf.set("spark.elementwise.scope", scope)
    try:
        df = spark.sql(sql)
        rows = sorted(tuple(map(repr, row)) for row in df.collect())
        return ([field.dataType for field in df.schema], rows), explain_plan(df) if scope == "all" else ""
    except Exception as error:
        message = str(error)
        python_errors = re.findall(r"^([\w.]*(?:Error|Invalid))\b", message, re.MULTILINE)
        causes = python_errors[-1:] or re.findall(r"\[([A-Z_.]+)\]", message) or [""]
        return Failure(type(error).__name__, causes[0]), message[:1500]


def results_match(expected, actual, call_count):
    """If several calls can fail, which of them fails first depends on the batches."""
    both_failed = isinstance(expected, Failure) and isinstance(actual, Failure)
    return expected == actual or (both_failed and call_count > 1)


@pytest.mark.no_reference
@pytest.mark.timeout(300 + 2 * QUERY_COUNT)
def test_random_queries_match_stock_spark(session, set_conf, capsys, tmp_path):
    set_conf("spark.elementwise.scope", "lambdas")
    session.udf.register("pandas_negate", F.pandas_udf(lambda values: -values, "long"))
    registered_names, outcomes, reports = set(), Counter(), []
    for seed in range(FIRST_SEED, FIRST_SEED + QUERY_COUNT):
        if seed == FIRST_SEED or seed % QUERIES_PER_TABLE == 0:
            create_relations(session, seed // QUERIES_PER_TABLE, tmp_path / str(seed))
        query = generate_query(seed)
        register_udfs(session, query.udf_names, registered_names)
        with override_conf(session, query.settings):
            expected, expected_details = run_query(session, query.sql, "lambdas")
            actual, details = run_query(session, query.sql, "all")
        if isinstance(expected, Failure):
            outcomes["failed in stock Spark"] += 1
        else:
            outcomes["used the agent" if "Elementwise" in details else "did not use the agent"] += 1
        if not results_match(expected, actual, len(query.udf_names)):
            reports.append(
                f"SCOPE_FIRST_SEED={seed} SCOPE_QUERIES=1\n{query}\n"
                f"expected: {expected}\n{expected_details}\nactual: {actual}\n{details}"
            )
            with capsys.disabled():  # A long run shows each difference as it is found.
                print(reports[-1], flush=True)
            if len(reports) == MAX_REPORTS:
                break
    with capsys.disabled():
        print(f"\n{dict(outcomes)}")
    assert not reports, reports[0]
    assert outcomes["used the agent"] >= QUERY_COUNT // 2


def test_generator_covers_every_udf_kind_and_template():
    queries = [generate_query(seed) for seed in range(5000)]
    assert {name for query in queries for name in query.udf_names} == {
        f"{name}_{kind}" for name in UDFS for kind in ("pickled", "arrow")
    }
    for template in QUERY_TEMPLATES:
        pattern = re.sub(r"\\\{\w\\\}", ".+", re.escape(template))
        assert any(re.fullmatch(pattern, query.sql) for query in queries), template
