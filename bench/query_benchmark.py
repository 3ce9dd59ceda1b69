"""The `shapes` command: times every variant of every case, after a warm-up that checks its result."""

import logging
import math
import warnings
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from pyspark.sql import SparkSession

from . import everyday_cases, holdout_cases, plain_cases, stdlib_cases, tuning_cases
from .case_model import BenchmarkCase
from .dataframe_utils import (
    compute_checksum,
    find_slowest_strategy,
    measure_compiled_fraction,
    write_to_noop_sink,
)
from .environment import CORE_COUNT, SPARK_VERSION, start_spark
from .inputs import CachedInput, generate_input, repeat_input, store_input
from .python_calls import estimate_calls
from .reporting import Result, log_progress, summarize_error
from .timing import measure_seconds
from .variants import (
    AGENT,
    AGENT_COLUMNS,
    AGENT_WITHOUT_COMPILER,
    LOWER_BOUND,
    RIVAL_COLUMNS,
    Variant,
    build_variants,
)

BUDGET_SECONDS_PER_REPEAT = 1.5
"""A variant without the agent stops early once its total time reaches this value times the repeat count."""

MAX_WARM_UP_SLOWDOWN = 1.4
"""A variant is not timed if its warm-up was slower by more than this factor than another in its column."""

LATENCY_REPEAT_FACTOR = 4
"""Multiplies `--repeats` for a case that measures latency, whose runs are short."""

JVM_WARM_UP_SCALE = 0.1

FIXED_QUERY_SECONDS = 0.1
"""The assumed time of a query on no rows, which repeating its input does not multiply."""

MAX_COPY_COUNT = 40


def run_benchmark(options: Namespace) -> list[Result]:
    results: list[Result] = []
    for use_connect in (False, True) if SPARK_VERSION >= (4, 0) else (False,):
        if _select_cases(options, use_connect):
            # One process cannot have both a classic session and a Spark Connect session.
            with ProcessPoolExecutor(1, get_context("spawn")) as executor:
                results += executor.submit(_run_in_new_session, options, use_connect).result()
    return results


def _select_cases(options: Namespace, use_connect: bool) -> list[BenchmarkCase]:
    if options.plain:
        cases = plain_cases.HOLDOUT_CASES if options.holdout else plain_cases.CASES
    elif options.holdout:
        cases = holdout_cases.CASES + stdlib_cases.CASES
    else:
        cases = tuning_cases.CASES + everyday_cases.CASES
    return [
        case for case in cases if options.only.search(case.name) and (case.api == "connect") == use_connect
    ]


def _run_in_new_session(options: Namespace, use_connect: bool) -> list[Result]:
    warnings.simplefilter("ignore")
    logging.disable()  # The report lists the errors of the variants.
    cases, results = _select_cases(options, use_connect), []
    with start_spark(options.agent, use_connect) as spark, TemporaryDirectory() as directory:
        parquet_directory = Path(directory) if options.parquet else None
        # The first queries start the Python workers and trigger JIT compilation, so they are discarded.
        warm_up_input = generate_input(spark, cases[0].input_spec, options.scale * JVM_WARM_UP_SCALE)
        BenchmarkRun(spark, cases[0], warm_up_input, options.columns, None).measure_case(1, 0)
        for case in cases:
            start_time = perf_counter()
            spark.catalog.clearCache()
            cached_input = generate_input(spark, case.input_spec, options.scale)
            run = BenchmarkRun(spark, case, cached_input, options.columns, parquet_directory)
            results.append(run.measure_case(options.repeats, options.min_seconds))
            seconds = ", ".join(f"{name} {value:.3f}" for name, value in results[-1]["seconds"].items())
            log_progress(f"{case.name}: {seconds}; measured in {perf_counter() - start_time:.0f} s")
    return results


class BenchmarkRun:
    """Measures the variants of one case that belong to the given columns of the report."""

    def __init__(
        self,
        spark: SparkSession,
        case: BenchmarkCase,
        cached_input: CachedInput,
        columns: list[str],
        parquet_directory: Path | None,
    ) -> None:
        self.spark = spark
        self.case = case
        self.cached_input = cached_input
        self.columns = columns
        self.parquet_directory = parquet_directory
        self.problems_by_variant: dict[str, str] = {}
        self.slowest_strategy = ""
        self.compiled_fraction: float | None = None

    def measure_case(self, repeat_count: int, min_seconds: float) -> Result:
        """Time the variants on as many copies of the input as make the fastest rival take `min_seconds`."""
        variants = self._warm_up_variants()
        if self.case.measures_latency:
            repeat_count *= LATENCY_REPEAT_FACTOR
            min_seconds = 0
        copy_count = self._choose_copy_count(variants, min_seconds)
        self.cached_input = repeat_input(self.cached_input, self.case.input_spec, copy_count)
        input_df = store_input(self.cached_input.df, self.parquet_directory)
        names = {variant.name for variant in variants}
        variants = [variant for variant in build_variants(self.case, input_df) if variant.name in names]
        durations = self._time_interleaved(variants, repeat_count)
        seconds_by_column: dict[str, float] = {}
        for variant in sorted(durations, key=lambda variant: median(durations[variant])):
            seconds_by_column.setdefault(variant.column, median(durations[variant]))
        call_count, python_seconds = estimate_calls(self.case, self.cached_input)
        if LOWER_BOUND in seconds_by_column:
            seconds_by_column[LOWER_BOUND] += python_seconds / CORE_COUNT
        return {
            "name": self.case.name,
            "path": self.slowest_strategy,
            "compiled": self.compiled_fraction,
            "is_plain": self.case.input_spec.is_scalar,
            "calls": call_count,
            "cores": CORE_COUNT,
            "seconds": seconds_by_column,
            "bare_seconds": python_seconds,
            "runs": {variant.name: seconds for variant, seconds in durations.items()},
            "problems": self.problems_by_variant,
        }

    def _choose_copy_count(self, variants: list[Variant], min_seconds: float) -> int:
        rivals = [variant for variant in variants if variant.column in RIVAL_COLUMNS]
        if not min_seconds or not rivals:
            return 1
        seconds = min(map(self._time_variant, rivals * 2))  # The first run may still warm up.
        variable_seconds = max(seconds - FIXED_QUERY_SECONDS, min_seconds / MAX_COPY_COUNT)
        return 1 if seconds >= min_seconds else math.ceil(min_seconds / variable_seconds)

    def _configure_agent(self, variant: Variant) -> None:
        """Enable the agent only for its own columns. It would otherwise mask the others' failures."""
        self.spark.conf.set("spark.elementwise.enabled", str(variant.column in AGENT_COLUMNS).lower())
        self.spark.conf.set("spark.elementwise.scope", "all" if self.case.input_spec.is_scalar else "lambdas")
        self.spark.conf.set(
            "spark.elementwise.compile", str(variant.column != AGENT_WITHOUT_COMPILER).lower()
        )

    def _warm_up_variants(self) -> list[Variant]:
        """Run each variant once. Return those that are correct and may be the fastest in their column."""
        reference, *other_variants = build_variants(self.case, self.cached_input.df)
        self._configure_agent(reference)
        start_time = perf_counter()
        expected_checksum = self._compute_checksum(reference)
        durations = {reference: perf_counter() - start_time} if reference.column in self.columns else {}
        for variant in other_variants:
            if variant.column not in self.columns:
                continue
            self._configure_agent(variant)
            start_time = perf_counter()
            try:
                # The lower bound calls no UDF, so its result is expected to differ.
                if self._compute_checksum(variant) == expected_checksum or variant.column == LOWER_BOUND:
                    durations[variant] = perf_counter() - start_time
                else:
                    self.problems_by_variant[variant.name] = "wrong result"
                if variant.column == AGENT:
                    self.slowest_strategy = find_slowest_strategy(variant.build_query())
                    if self.case.api != "connect":  # A Connect client cannot access the JVM's plan.
                        self.compiled_fraction = measure_compiled_fraction(variant.build_query())
            except Exception as error:
                self.problems_by_variant[variant.name] = summarize_error(error)
        return [
            variant
            for variant in durations
            if all(
                durations[variant] <= MAX_WARM_UP_SLOWDOWN * durations[other]
                for other in durations
                if other.column == variant.column
            )
        ]

    def _compute_checksum(self, variant: Variant) -> tuple[object, ...]:
        return compute_checksum(variant.build_query(), self.case.input_spec.has_nulls)

    def _time_interleaved(self, variants: list[Variant], repeat_count: int) -> dict[Variant, list[float]]:
        """Return the seconds of each run. The order of `variants` is reversed in every second round."""
        durations: dict[Variant, list[float]] = {variant: [] for variant in variants}
        budget_seconds = BUDGET_SECONDS_PER_REPEAT * repeat_count
        for round_index in range(repeat_count):
            for variant in reversed(variants) if round_index % 2 else variants:
                if variant.column in AGENT_COLUMNS or sum(durations[variant]) < budget_seconds:
                    durations[variant].append(self._time_variant(variant))
        return durations

    def _time_variant(self, variant: Variant) -> float:
        self._configure_agent(variant)
        return measure_seconds(lambda: write_to_noop_sink(variant.build_query()))
