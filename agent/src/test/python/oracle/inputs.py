"""The parameters of generated functions, and random values for them that favor edge cases."""

from datetime import date
from typing import Callable, NamedTuple

from pyspark.sql.types import Row

from . import library_inputs

INT_BOUNDARIES = [2**31, 2**53, 2**63 - 2]
INTS = [0, 1, -1, 2, 3, -3, 7, 10, 25, 97, -250, 1234567]
LARGE_INTS = [
    *[sign * boundary + offset for boundary in INT_BOUNDARIES for sign in (1, -1) for offset in (-1, 0, 1)],
    -(2**63),
]
FLOATS = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    1.5,
    2.5,
    -2.5,
    0.1,
    0.125,
    2.675,
    1.005,
    1e-4,
    9.99e-5,
    1234567.891,
    3.0,
]
RARE_FLOATS = [
    *map(float, ["nan", "inf", "-inf", *INT_BOUNDARIES, -(2**63)]),
    *[5e-324, 1e308, 1e15, 1e16, 999999999999999.9, 0.49999999999999994, 1e22, 4503599627370496.5],
]
STRINGS = [
    "",
    "a",
    "b",
    "ab",
    "the",
    "B",
    " ",
    ",",
    "a,b,,c",
    " Two  words\t",
    "aaa",
    "it's o'k 2x",
    "AB c",
    "é",
]
NUMERIC_STRINGS = (
    "12|-7|+3| 42 |1.5|-.5|5.|1e3|1E-2|1_0|0x1f|ff|-0|nan|-inf|Infinity|1d|--1|+|.|1e|1.2.3|007"
).split("|")
RARE_STRINGS = [
    *[
        "\x1c1\x1f",
        "\x0b1",
        "a\x00b",
        "\xa0x\u3000",
        "\x85",
        "Straße",
        "İi",
        "ǅ",
        "ΑΣ",
        "ª²½",
        "٣",
        "日本 一",
    ],
    *["Привет мир", "a😀b", "\uffff", "\ufffd", "ÿµ", "{}", "{0}{0}", "{:>3}}}", "{", "{a}", "{0}{}", "{!r}"],
    *["%s", "%d%%", "%", "%5s", "%.1d", "%.f", "%(a)s", "9223372036854775808", "0.1234567890123456789"],
]


class Parameter(NamedTuple):
    spark_type: str
    generate_value: Callable


def generate_int(random):
    return _choose_value(
        random, INTS, LARGE_INTS, lambda: random.randint(-(10 ** random.randint(1, 18)), 10**6)
    )


def generate_float(random):
    return _choose_value(
        random, FLOATS, RARE_FLOATS, lambda: round(random.uniform(-99, 99), random.choice([1, 2, 3, 17]))
    )


def generate_string(random):
    def generate_random_string():
        return "".join(random.choices("ab ,A1.-", k=random.randrange(7)))

    return _choose_value(random, STRINGS * 3 + NUMERIC_STRINGS, RARE_STRINGS, generate_random_string)


def _choose_value(random, common_values, rare_values, generate_random_value):
    sample = random.random()
    if sample < 0.55:
        return random.choice(common_values)
    return random.choice(rare_values) if sample < 0.7 else generate_random_value()


def with_nulls(generate_value):
    return lambda random: None if random.random() < 0.03 else generate_value(random)


def build_list_generator(generate_item):
    return lambda random: [with_nulls(generate_item)(random) for _ in range(random.randrange(6))]


def build_row_generator(**field_generators):
    return lambda random: Row(
        **{name: with_nulls(generate_field)(random) for name, generate_field in field_generators.items()}
    )


PARAMETERS = {
    "i": Parameter("bigint", generate_int),
    "j": Parameter("bigint", generate_int),
    "k": Parameter("smallint", lambda random: random.randint(-4, 8)),
    "x": Parameter("double", generate_float),
    "y": Parameter("double", generate_float),
    "s": Parameter("string", generate_string),
    "t": Parameter("string", generate_string),
    "b": Parameter("boolean", lambda random: random.random() < 0.5),
    "text": Parameter("string", library_inputs.generate_text),
    "stamp": Parameter("string", library_inputs.generate_date_text),
    "document": Parameter("string", library_inputs.generate_document),
    "blob": Parameter("binary", library_inputs.generate_bytes),
    "day": Parameter("date", library_inputs.generate_date),
    "moment": Parameter("timestamp_ntz", library_inputs.generate_datetime),
    "instant": Parameter("timestamp", library_inputs.generate_local_datetime),
    "amount": Parameter("decimal(12, 2)", library_inputs.build_decimal_generator(12, 2)),
    "price": Parameter("decimal(38, 18)", library_inputs.build_decimal_generator(38, 18)),
    "ints": Parameter("array<bigint>", build_list_generator(generate_int)),
    "floats": Parameter("array<double>", build_list_generator(generate_float)),
    "words": Parameter("array<string>", build_list_generator(generate_string)),
    "sizes": Parameter(
        "map<string, bigint>",
        lambda random: {generate_string(random): generate_int(random) for _ in range(3)},
    ),
    "point": Parameter(
        "struct<x: double, label: string>", build_row_generator(x=generate_float, label=generate_string)
    ),
    "row": Parameter(
        "struct<n: bigint, price: double, name: string, parts: array<bigint>, day: date>",
        build_row_generator(
            n=generate_int,
            price=generate_float,
            name=generate_string,
            parts=build_list_generator(generate_int),
            day=lambda _: date(2020, 2, 29),
        ),
    ),
}
