"""The cases that call UDFs on plain columns, outside any lambda, with `spark.elementwise.scope=all`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import everyday_cases, stdlib_cases, tuning_cases
from .case_model import BenchmarkCase, InputSpec, UdfSpec
from .tuning_cases import increment, is_even, to_upper, triple

LONGS = InputSpec("r", 1_000_000, is_scalar=True)
STRINGS = replace(tuning_cases.STRINGS, element_count=300_000, is_scalar=True)
TINY_TASKS = replace(LONGS, element_count=10_000, partition_count=1000)

swap_case = UdfSpec(lambda text: text.encode().swapcase().decode(), "string")
count_bits = UdfSpec(lambda x: x.bit_count(), "bigint")


def build_plain_case(
    name: str,
    input_spec: InputSpec,
    udfs: tuple[UdfSpec, ...],
    build_column: Callable[..., Any] = lambda F, f: f("a"),
    **options: Any,
) -> BenchmarkCase:
    """Return a case in which each of `udfs` is called once per row. `options` are fields of BenchmarkCase."""

    def build_handwritten(*functions: Callable[[Any], Any]) -> Callable[..., Any]:
        return lambda a: [function(a) for function in functions]

    return BenchmarkCase(name, input_spec, udfs, build_column, build_handwritten, **options)


def _convert_transform_cases(cases: list[BenchmarkCase]) -> list[BenchmarkCase]:
    """Return `f(a)` on a column of elements for each `transform(a, x -> f(x))` on short arrays."""
    return [
        build_plain_case(
            case.name.replace("transform", "plain").replace(", short arrays", "").replace("4M ", ""),
            replace(case.input_spec, is_scalar=True, element_count=case.input_spec.element_count // 4 + 1),
            case.udfs,
            (lambda F, f: F.expr("f(a)")) if case.api == "sql" else (lambda F, f: f("a")),
            udf_mode=case.udf_mode,
            api=case.api,
            measures_latency=case.measures_latency,
        )
        for case in cases
        if case.is_simple_transform and case.udf_mode != "pandas" and "long arrays" not in case.name
    ]


def _add_results(F: Any, *functions: Any) -> Any:
    return sum((function("a") for function in functions[1:]), functions[0]("a"))


HOLDOUT_CASES = _convert_transform_cases(stdlib_cases.CASES)

CASES = [
    *_convert_transform_cases(tuning_cases.CASES + everyday_cases.CASES),
    build_plain_case("plain, a chain", LONGS, (increment, triple), lambda F, f, g: f(g("a"))),
    build_plain_case("plain, in an expression", LONGS, (is_even,), lambda F, f: F.when(f("a"), F.col("b"))),
    build_plain_case(
        "plain, ten UDFs",
        LONGS,
        tuple(UdfSpec(lambda x, n=n: x % n, "bigint") for n in range(2, 12)),
        _add_results,
    ),
    build_plain_case(
        "plain, ten UDFs in Python",
        LONGS,
        tuple(UdfSpec(lambda x, n=n: x.bit_count() + n, "bigint") for n in range(10)),
        _add_results,
    ),
    build_plain_case("plain, 100 columns", replace(STRINGS, extra_column_count=100), (to_upper,)),
    build_plain_case("plain, 100 columns, in Python", replace(STRINGS, extra_column_count=100), (swap_case,)),
    build_plain_case(
        "plain, one task, in Python",
        replace(STRINGS, partition_count=1),
        (swap_case,),
        lambda F, f: F.sha2(f("a"), 256),
    ),
    build_plain_case("plain, 1,000 tasks", TINY_TASKS, (increment,)),
    build_plain_case("plain, 1,000 tasks, in Python", TINY_TASKS, (count_bits,)),
]
