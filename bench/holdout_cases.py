"""Held-out cases, which show whether a speedup on tuning_cases.py generalizes. Do not tune on them."""

import math
import zlib
from functools import cmp_to_key, reduce
from itertools import zip_longest

from pyspark.sql.functions import length

from .case_model import BenchmarkCase, InputSpec, UdfSpec, build_transform_case

INTS = InputSpec("int(r - 500000)", 2_000_000, mean_length=40, seed=1)
READINGS = InputSpec("r / 1000D - 300", 1_500_000, mean_length=200, seed=2)
EMAILS = InputSpec(
    "concat('usér', r, '@host', r % 97, '.example')", 600_000, mean_length=25, has_nulls=True, seed=3
)
WORDS = InputSpec("conv(r * r, 10, 36)", 300_000, mean_length=60, seed=4)
POINTS = InputSpec(
    "named_struct('x', r / 9D, 'y', i / 3D, 'tag', string(r % 50))", 300_000, mean_length=6, seed=5
)
LABELS = InputSpec("concat(' label ', r)", 400_000, mean_length=30, is_map=True, seed=6)

compute_bucket = UdfSpec(lambda n: abs(n) // 4096, "int")
is_warm = UdfSpec(lambda degrees: 15.0 < degrees < 400.0, "boolean", lambda degrees: degrees > 300)
extract_domain = UdfSpec(lambda email: email and email.partition("@")[2], "string")
compute_crc32 = UdfSpec(lambda text: zlib.crc32(text.encode()), "bigint", length)
compute_distance = UdfSpec(lambda x, y: math.hypot(x, y), "double")
select_larger = UdfSpec(lambda x, y: y if x is None else x if y is None else max(x, y), "double")
update_moving_average = UdfSpec(lambda average, x: 0.75 * average + 0.25 * x, "double")
count_vowels = UdfSpec(lambda word: sum(map(word.count, "AEIOU")), "int", length)
compare_suffixes = UdfSpec(
    lambda x, y: (x[-2:] > y[-2:]) - (x[-2:] < y[-2:]),
    "int",
    lambda x, y: (x > y).cast("int") - (x < y).cast("int"),
)
format_entry = UdfSpec(lambda key, text: f"{key}={text.strip()}", "string")
is_extreme = UdfSpec(lambda n: n > 490_000, "boolean", lambda n: n > 490_000)

CASES = [
    build_transform_case("transform, ints", INTS, compute_bucket),
    build_transform_case("transform, non-ASCII strings with nulls", EMAILS, extract_domain),
    BenchmarkCase(
        "exists",
        INTS,
        (is_extreme,),
        lambda F, f: F.exists("a", lambda n: f(n)),
        lambda f: lambda a: any(map(f, a)),
    ),
    BenchmarkCase(
        "call guarded against nulls",
        EMAILS,
        (compute_crc32,),
        lambda F, f: F.transform("a", lambda text: F.when(text.isNotNull(), f(text))),
        lambda f: lambda a: a and [None if text is None else f(text) for text in a],
    ),
    BenchmarkCase(
        "withField on structs",
        POINTS,
        (compute_distance,),
        lambda F, f: F.transform("a", lambda point: point.withField("x", f(point.x, point.y))),
        lambda f: lambda a: [(f(point.x, point.y), point.y, point.tag) for point in a],
    ),
    BenchmarkCase(
        "filter, doubles",
        READINGS,
        (is_warm,),
        lambda F, f: F.filter("a", lambda x: f(x)),
        lambda f: lambda a: [x for x in a if f(x)],
    ),
    BenchmarkCase(
        "zip_with, doubles",
        READINGS,
        (select_larger,),
        lambda F, f: F.zip_with("a", "b", lambda x, y: f(x, y)),
        lambda f: lambda a, b: [f(x, y) for x, y in zip_longest(a, b)],
        input_columns=("a", "b"),
    ),
    BenchmarkCase(
        "aggregate, call on a double accumulator",
        READINGS,
        (update_moving_average,),
        lambda F, f: F.aggregate("a", F.lit(0.0), lambda average, x: f(average, x)),
        lambda f: lambda a: reduce(f, a, 0.0),
    ),
    BenchmarkCase(
        "array_sort, descending key of strings",
        WORDS,
        (count_vowels,),
        lambda F, f: F.array_sort("a", lambda x, y: f(y) - f(x)),
        lambda f: lambda a: sorted(a, key=f, reverse=True),
    ),
    BenchmarkCase(
        "array_sort, pairs of strings",
        WORDS,
        (compare_suffixes,),
        lambda F, f: F.array_sort("a", lambda x, y: f(x, y)),
        lambda f: lambda a: sorted(a, key=cmp_to_key(f)),
    ),
    BenchmarkCase(
        "transform_values, key and string value",
        LABELS,
        (format_entry,),
        lambda F, f: F.transform_values("a", lambda k, v: f(k, v)),
        lambda f: lambda a: {k: f(k, v) for k, v in a.items()},
    ),
]
