"""The default cases of the query benchmark. They vary the function, the data type and the UDF mode."""

import math
import re
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import cmp_to_key, reduce
from itertools import zip_longest
from typing import Any

from pyspark.sql.functions import lit

from .case_model import BenchmarkCase, InputSpec, UdfSpec, build_transform_case

LONGS = InputSpec("r", 2_000_000)
FEWER_LONGS = InputSpec("r", 400_000)
DOUBLES = InputSpec("r / 7D", 2_000_000, mean_length=1000)
STRINGS = InputSpec("concat('Order #', r, ' of ', i)", 600_000)
STRUCTS = InputSpec("named_struct('price', r, 'name', concat('item', i))", 400_000)
MAPS = InputSpec("r", 400_000, is_map=True)
NESTED_ARRAYS = InputSpec("sequence(r, r + 4)", 200_000)
DATES = InputSpec("date_add(DATE'2000-01-01', int(r % 9000))", 300_000)
TIMESTAMPS = InputSpec("timestamp_millis(1700000000000 + r * 1001)", 150_000, has_nulls=True)
DECIMALS = InputSpec("CAST(r / 100 AS decimal(12, 2))", 150_000)
BYTES = InputSpec("unhex(md5(string(r)))", 400_000)
ATTRIBUTES = InputSpec("map('width', r, 'height', i, 'depth', r % 7)", 200_000)

ONE_DAY = timedelta(days=1)
FEE = Decimal("0.30")
NON_WORD_CHARACTERS = re.compile(r"\W+")

increment = UdfSpec(lambda x: x + 1, "bigint", pandas_function=lambda xs: xs + 1)
increment_or_null = UdfSpec(lambda x: None if x is None else x + 1, "bigint")
triple = UdfSpec(lambda x: x * 3, "bigint")
compute_sqrt = UdfSpec(lambda x: math.sqrt(x), "double")
compute_sqrt_or_null = UdfSpec(lambda x: None if x is None else math.sqrt(x), "double")
slugify = UdfSpec(lambda text: NON_WORD_CHARACTERS.sub("-", text), "string")
to_upper = UdfSpec(lambda text: None if text is None else text.upper(), "string")
double_price = UdfSpec(
    lambda item: None if item is None else item.price * 2, "bigint", lambda item: item.price
)
is_even = UdfSpec(lambda x: x % 2 == 0, "boolean", lambda x: x % 2 == 0)
is_multiple_of_20 = UdfSpec(lambda x: x % 20 == 0, "boolean", lambda x: x % 20 == 0)
is_not_multiple_of_20 = UdfSpec(lambda x: x % 20 != 0, "boolean", lambda x: x % 20 != 0)
add = UdfSpec(lambda x, y: (x or 0) + (y or 0), "bigint")
update_hash = UdfSpec(lambda acc, x: (acc * 31 + x) % 1_000_003, "bigint", lambda acc, x: x)
get_last_digits = UdfSpec(lambda x: x % 1000, "int", lambda x: x % 1000)
compare_last_digits = UdfSpec(lambda x, y: x % 1000 - y % 1000, "int", lambda x, y: x % 1000 - y % 1000)
add_one_day = UdfSpec(lambda day: day + ONE_DAY, "date")
reset_minute = UdfSpec(lambda time: time and time.replace(minute=0), "timestamp")
add_fee = UdfSpec(lambda amount: amount + FEE, "decimal(12, 2)")
reverse_bytes = UdfSpec(lambda data: data[::-1], "binary")
compute_area = UdfSpec(lambda sizes: sizes["width"] * sizes["height"], "bigint", lambda sizes: sizes["width"])
to_map = UdfSpec(lambda x: {"half": x // 2, "rest": x % 2}, "map<string, bigint>", lambda x: lit(None))
to_struct = UdfSpec(lambda x: (x // 2, str(x)), "struct<half: bigint, text: string>", lambda x: lit(None))


format_number = UdfSpec(lambda x: x % 1000, "string")
compare_bit_counts = UdfSpec(lambda x, y: x.bit_count() - y.bit_count(), "int", lambda x, y: x - y)


def count_and_sum(acc: tuple[int, int], x: int) -> tuple[int, int]:
    count, total = acc
    return count + 1, total + x


update_count_and_sum = UdfSpec(count_and_sum, "struct<count: bigint, total: bigint>")
keep_last_three = UdfSpec(lambda acc, x: [*acc[-2:], x], "array<bigint>")


def build_zero(F: Any) -> Any:
    return F.lit(0).cast("bigint")


CASES = [
    build_transform_case("transform, 4M longs, short arrays", InputSpec("r", 4_000_000), increment),
    build_transform_case(
        "transform, 4M longs, long arrays", InputSpec("r", 4_000_000, mean_length=1000), increment
    ),
    build_transform_case("transform, longs with nulls", replace(LONGS, has_nulls=True), increment_or_null),
    build_transform_case("transform, doubles, long arrays", DOUBLES, compute_sqrt),
    build_transform_case(
        "transform, doubles with nulls, long arrays", replace(DOUBLES, has_nulls=True), compute_sqrt_or_null
    ),
    build_transform_case("transform, strings, regex", STRINGS, slugify),
    build_transform_case("transform, strings with nulls", replace(STRINGS, has_nulls=True), to_upper),
    build_transform_case("transform, structs", STRUCTS, double_price),
    build_transform_case("transform, structs with nulls", replace(STRUCTS, has_nulls=True), double_price),
    build_transform_case("transform, dates", DATES, add_one_day),
    build_transform_case("transform, timestamps with nulls", TIMESTAMPS, reset_minute),
    build_transform_case("transform, decimals", DECIMALS, add_fee),
    build_transform_case("transform, binary", BYTES, reverse_bytes),
    build_transform_case("transform, maps", ATTRIBUTES, compute_area),
    build_transform_case("transform, to maps", InputSpec("r", 200_000), to_map),
    build_transform_case("transform, to structs", InputSpec("r", 200_000), to_struct),
    build_transform_case("transform, an int as a string", InputSpec("r", 500_000), format_number),
    build_transform_case("transform, a few rows", InputSpec("r", 30), increment, measures_latency=True),
    build_transform_case("transform, pickled UDF", LONGS, increment, udf_mode="pickled"),
    build_transform_case("transform, Arrow-optimized UDF", LONGS, increment, udf_mode="arrow"),
    build_transform_case("transform, pandas UDF", LONGS, increment, udf_mode="pandas"),
    build_transform_case("transform, SQL", LONGS, increment, api="sql"),
    build_transform_case("transform, Connect", LONGS, increment, api="connect"),
    BenchmarkCase(
        "guarded call",
        LONGS,
        (increment,),
        lambda F, f: F.transform("a", lambda x: F.when(x % 2 == 0, f(x)).otherwise(x)),
        lambda f: lambda a: [f(x) if x % 2 == 0 else x for x in a],
    ),
    BenchmarkCase(
        "several calls",
        LONGS,
        (increment, triple),
        lambda F, f, g: F.transform("a", lambda x: f(g(x)) + g(x + 1)),
        lambda f, g: lambda a: [f(g(x)) + g(x + 1) for x in a],
    ),
    BenchmarkCase(
        "nested lambdas",
        NESTED_ARRAYS,
        (increment,),
        lambda F, f: F.transform("a", lambda inner: F.transform(inner, lambda x: f(x))),
        lambda f: lambda a: [[f(x) for x in inner] for inner in a],
    ),
    BenchmarkCase(
        "filter",
        LONGS,
        (is_even,),
        lambda F, f: F.filter("a", lambda x: f(x)),
        lambda f: lambda a: [x for x in a if f(x)],
    ),
    BenchmarkCase(
        "exists",
        LONGS,
        (is_multiple_of_20,),
        lambda F, f: F.exists("a", lambda x: f(x)),
        lambda f: lambda a: any(map(f, a)),
    ),
    BenchmarkCase(
        "forall",
        LONGS,
        (is_not_multiple_of_20,),
        lambda F, f: F.forall("a", lambda x: f(x)),
        lambda f: lambda a: all(map(f, a)),
    ),
    BenchmarkCase(
        "zip_with",
        InputSpec("r", 1_000_000),
        (add,),
        lambda F, f: F.zip_with("a", "b", lambda x, y: f(x, y)),
        lambda f: lambda a, b: [f(x, y) for x, y in zip_longest(a, b)],
        input_columns=("a", "b"),
    ),
    BenchmarkCase(
        "aggregate, call on the element",
        LONGS,
        (increment,),
        lambda F, f: F.aggregate("a", build_zero(F), lambda acc, x: acc + f(x)),
        lambda f: lambda a: sum(map(f, a)),
    ),
    BenchmarkCase(
        "reduce, call on the accumulator",
        LONGS,
        (update_hash,),
        lambda F, f: F.reduce("a", build_zero(F), lambda acc, x: f(acc, x)),
        lambda f: lambda a: reduce(f, a, 0),
    ),
    BenchmarkCase(
        "reduce, call on the accumulator, long arrays",
        InputSpec("r", 2_000_000, mean_length=20_000),
        (update_hash,),
        lambda F, f: F.reduce("a", build_zero(F), lambda acc, x: f(acc, x)),
        lambda f: lambda a: reduce(f, a, 0),
    ),
    BenchmarkCase(
        "aggregate, struct accumulator",
        FEWER_LONGS,
        (update_count_and_sum,),
        lambda F, f: F.aggregate(
            "a",
            F.struct(build_zero(F), build_zero(F)).cast(update_count_and_sum.return_type),
            lambda acc, x: f(acc, x),
        ),
        lambda f: lambda a: reduce(f, a, (0, 0)),
    ),
    BenchmarkCase(
        "aggregate, array accumulator",
        FEWER_LONGS,
        (keep_last_three,),
        lambda F, f: F.aggregate("a", F.array().cast(keep_last_three.return_type), lambda acc, x: f(acc, x)),
        lambda f: lambda a: reduce(f, a, []),
    ),
    BenchmarkCase(
        "aggregate, bit operation on the accumulator",
        FEWER_LONGS,
        (update_hash,),
        lambda F, f: F.aggregate("a", build_zero(F), lambda acc, x: f(F.shiftright(acc, 1), x)),
        lambda f: lambda a: reduce(lambda acc, x: f(acc >> 1, x), a, 0),
    ),
    BenchmarkCase(
        "array_sort, key",
        FEWER_LONGS,
        (get_last_digits,),
        lambda F, f: F.array_sort("a", lambda x, y: f(x) - f(y)),
        lambda f: lambda a: sorted(a, key=f),
    ),
    BenchmarkCase(
        "array_sort, pairwise",
        FEWER_LONGS,
        (compare_last_digits,),
        lambda F, f: F.array_sort("a", lambda x, y: f(x, y)),
        lambda f: lambda a: sorted(a, key=cmp_to_key(f)),
    ),
    BenchmarkCase(
        "array_sort, pairwise in Python, 100 elements",
        InputSpec("r", 100_000, mean_length=100),
        (compare_bit_counts,),
        lambda F, f: F.array_sort("a", lambda x, y: f(x, y)),
        lambda f: lambda a: sorted(a, key=cmp_to_key(f)),
    ),
    BenchmarkCase(
        "array_sort, pairwise with a bit operation",
        FEWER_LONGS,
        (compare_last_digits,),
        lambda F, f: F.array_sort("a", lambda x, y: F.shiftleft(f(x, y), 1)),
        lambda f: lambda a: sorted(a, key=cmp_to_key(lambda x, y: f(x, y) << 1)),
    ),
    BenchmarkCase(
        "transform_keys",
        MAPS,
        (to_upper,),
        lambda F, f: F.transform_keys("a", lambda k, v: f(k)),
        lambda f: lambda a: {f(k): v for k, v in a.items()},
    ),
    BenchmarkCase(
        "transform_values",
        MAPS,
        (increment,),
        lambda F, f: F.transform_values("a", lambda k, v: f(v)),
        lambda f: lambda a: {k: f(v) for k, v in a.items()},
    ),
    BenchmarkCase(
        "map_filter",
        MAPS,
        (is_even,),
        lambda F, f: F.map_filter("a", lambda k, v: f(v)),
        lambda f: lambda a: {k: v for k, v in a.items() if f(v)},
    ),
    BenchmarkCase(
        "map_zip_with",
        MAPS,
        (add,),
        lambda F, f: F.map_zip_with("a", "b", lambda k, x, y: f(x, y)),
        lambda f: lambda a, b: {k: f(a.get(k), b.get(k)) for k in a | b},
        input_columns=("a", "b"),
    ),
]
