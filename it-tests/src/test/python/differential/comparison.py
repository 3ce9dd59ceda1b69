"""Runs generated queries with Python UDFs and with equivalent JVM UDFs, and reports differences."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from plans import list_operators

from . import table
from .expression import Expression
from .query import Query, format_sql, generate_query, generate_settings, get_query_conf
from .query_contexts import SELECT, VIEWS
from .query_result import UNEXPECTED, Execution, QueryError, QueryResult, QueryRows, override_conf, run_query
from .udf_registry import UdfRegistry

PATHS = ("lift", "replay", "callback")
MAX_SHRINK_ATTEMPTS = 40

# By default, Spark may compute a repeated expression ahead of the AND, OR or IN that guards it.
NO_SUBEXPRESSION_ELIMINATION = {"spark.sql.subexpressionElimination.enabled": "false"}


def results_match(reference: QueryResult, actual: QueryResult, error_source_count: int) -> bool:
    """Return True if the results are equal. With several sources of errors, any expected error matches."""
    if isinstance(reference, QueryError) and isinstance(actual, QueryError):
        return UNEXPECTED not in (reference.cause, actual.cause) and (
            error_source_count > 1 or reference == actual
        )
    return reference == actual


def executions_differ(queries: Sequence[Query], reference: Execution, actual: Execution) -> bool:
    """Compare results and plans. A constant that raises during planning leaves no plan to compare."""
    plans_differ = (
        reference.plan and actual.plan and list_operators(reference.plan) != list_operators(actual.plan)
    )
    error_sources = set().union(*(query.expression.collect_error_sources() for query in queries))
    return bool(plans_differ) or not results_match(reference.result, actual.result, len(error_sources))


class Comparison:
    """Compares the queries of a range of seeds, and counts what they covered."""

    def __init__(self, udf_registry: UdfRegistry, directory: Path) -> None:
        self.udf_registry = udf_registry
        self.directory = directory
        self.spark = udf_registry.spark
        self.counts: Counter[str] = Counter()
        self.table_seed: int | None = None

    def check_block(self, seeds: Sequence[int]) -> list[str]:
        """Return a reproducer for each difference. All `seeds` must have the same settings."""
        settings = generate_settings(seeds[0])
        self.load_table(settings.table_seed)
        queries = [generate_query(seed) for seed in seeds]
        self.counts.update(ran=len(queries), forced=len(queries) * settings.force_callback)
        with override_conf(self.spark, settings.to_conf()):
            references = {
                query: self.execute([query], use_jvm_udfs=True)
                for query in queries
                if not query.is_error_free_column
            }
            combinable = [
                query
                for query in queries
                if query.context == SELECT and not _has_failed(references.get(query))
            ]
            separate = [query for query in queries if query not in combinable]
            reports = self.check_combined(combinable) if combinable else []
            return reports + [
                report for query in separate for report in self.check_single(query, references[query])
            ]

    def load_table(self, seed: int) -> None:
        if seed != self.table_seed:
            values_query = table.format_values_query(table.generate_rows(seed))
            self.spark.sql(values_query).createOrReplaceTempView("data")
            self.spark.sql(VIEWS["other"]).createOrReplaceTempView("other")
            files_path = str(self.directory / str(seed))
            self.spark.sql(VIEWS["files"]).write.partitionBy("part").parquet(files_path)
            with override_conf(self.spark, {"spark.sql.sources.useV1SourceList": ["parquet", ""][seed % 2]}):
                self.spark.read.parquet(files_path).createOrReplaceTempView("files")
            self.table_seed = seed

    def execute(self, queries: Sequence[Query], use_jvm_udfs: bool) -> Execution:
        sql = format_sql(queries, use_jvm_udfs)
        self.udf_registry.register_udfs_in(sql)
        with override_conf(self.spark, get_query_conf(queries)):
            return run_query(self.spark, sql, with_plan=True)

    def run_pair(
        self, queries: Sequence[Query], reference: Execution | None = None
    ) -> tuple[Execution, Execution]:
        """Return the executions with JVM UDFs and with Python UDFs, reusing `reference` if passed."""
        reference = reference or self.execute(queries, use_jvm_udfs=True)
        actual = self.execute(queries, use_jvm_udfs=False)
        if _has_failed(reference) and not _has_failed(actual):
            self.counts["rerun"] += 1
            with override_conf(self.spark, NO_SUBEXPRESSION_ELIMINATION):
                reference = self.execute(queries, use_jvm_udfs=True)
        return reference, actual

    def check_combined(self, queries: Sequence[Query]) -> list[str]:
        """Run `queries` as the columns of one select, and one by one only if that differs or fails."""
        reference, actual = self.run_pair(queries)
        if isinstance(reference.result, QueryRows) and not executions_differ(queries, reference, actual):
            self.record_counts(queries, reference, actual)
            return []
        reports = [
            report
            for query in queries
            for report in self.check_single(query, self.execute([query], use_jvm_udfs=True))
        ]
        return reports or (
            [format_reproducer(queries, reference, actual)]
            if executions_differ(queries, reference, actual)
            else []
        )

    def check_single(self, query: Query, reference: Execution) -> list[str]:
        reference, actual = self.run_pair([query], reference)
        self.record_counts([query], reference, actual)
        return (
            [self.shrink(query, reference, actual)] if executions_differ([query], reference, actual) else []
        )

    def record_counts(self, queries: Sequence[Query], reference: Execution, actual: Execution) -> None:
        for query in queries:
            prefix = query.python_prefix
            self.counts.update(path for path in PATHS if re.search(rf"{path}\[[^]]*{prefix}", actual.plan))
            if _has_failed(reference) and _has_failed(actual):
                self.counts.update(
                    ["failed", *["one error source"] * (len(query.expression.collect_error_sources()) < 2)]
                )
                self.counts["same error"] += reference.result == actual.result
            self.counts["plans"] += bool(reference.plan and actual.plan)

    def shrink(self, query: Query, reference: Execution, actual: Execution) -> str:
        """Return a reproducer for the smallest variant of `query` found that still differs."""
        remaining_attempts = MAX_SHRINK_ATTEMPTS
        while True:
            candidates = filter(Expression.calls_udf_in_lambda, query.expression.generate_shrink_candidates())
            for expression in islice(candidates, remaining_attempts):
                remaining_attempts -= 1
                shrunk_query = replace(query, expression=expression)
                executions = self.run_pair([shrunk_query])
                if executions_differ([shrunk_query], *executions):
                    query, (reference, actual) = shrunk_query, executions
                    break
            else:
                return format_reproducer([query], reference, actual)

    def format_summary(self) -> str:
        paths = ", ".join(f"{path} {self.counts[path]}" for path in PATHS)
        return (
            f"{self.counts['ran']} queries ran. Of {self.counts['failed']} that failed on both sides, "
            f"{self.counts['one error source']} had one possible source of errors, "
            f"and {self.counts['same error']} gave the same error. "
            f"Queries on each path: {paths} ({self.counts['forced']} of them forced). "
            f"The operators of {self.counts['plans']} were compared. "
            f"Reference queries rerun without subexpression elimination: {self.counts['rerun']}."
        )


def _has_failed(execution: Execution | None) -> bool:
    return execution is not None and isinstance(execution.result, QueryError)


def format_reproducer(queries: Sequence[Query], reference: Execution, actual: Execution) -> str:
    sql, settings = format_sql(queries, use_jvm_udfs=False), generate_settings(queries[0].seed)
    identifiers = set(re.findall(r"\w+", " ".join([sql, *(VIEWS[view] for view in VIEWS if view in sql)])))
    data = [
        {name: row[name] for name in row if name in identifiers | {"id"}}
        for row in table.generate_rows(settings.table_seed)
    ]
    first_seed, last_seed = queries[0].seed, queries[-1].seed
    return (
        f"DIFFERENTIAL_FIRST_SEED={first_seed} DIFFERENTIAL_QUERIES={last_seed - first_seed + 1}\n"
        f"{settings}\n{sql}\n"
        f"-- data\n{table.format_values_query(data)}\n"
        f"-- with JVM UDFs\n{reference}\n-- with Python UDFs\n{actual}\n"
    )
