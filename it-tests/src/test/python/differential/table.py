"""The types that generated queries use, and a small seeded table with one column of each."""

from random import Random

from .functions import DECIMAL_TYPE, STRUCT_TYPE

COLUMNS = {
    "int": "n",
    "bigint": "big",
    "double": "real",
    "boolean": "flag",
    "string": "text",
    "date": "day",
    "timestamp": "moment",
    DECIMAL_TYPE: "price",
    STRUCT_TYPE: "item",
    "array<int>": "ns",
    "array<bigint>": "bigs",
    "array<double>": "reals",
    "array<string>": "texts",
    "array<date>": "days",
    "array<timestamp>": "moments",
    f"array<{DECIMAL_TYPE}>": "prices",
    f"array<{STRUCT_TYPE}>": "items",
    "array<array<int>>": "grid",
    "map<string,int>": "counts",
    "map<string,string>": "names",
    "map<string,array<int>>": "lists",
}
ROW_COUNT = 12
LONG_ARRAY_LENGTHS = range(33, 71)
"""Java's sort merges runs from 32 elements on, and the operator's first chunk has 64."""

_SMALL_INTEGERS = [str(n) for n in range(-3, 10)]
_SCALAR_LITERALS = {
    "int": [*_SMALL_INTEGERS * 3, str(2**31 - 1), str(-(2**31))],
    "bigint": [f"{n}L" for n in [*_SMALL_INTEGERS * 2, 2**53 + 1, 2**63 - 1, -(2**63)]],
    "double": [f"double('{x}')" for x in (0.0, -0.0, 1.5, -2.25, 7.0, 1e308, "NaN", "NaN", "Infinity")],
    "boolean": ["true", "false"],
    "string": [f"'{text}'" for text in ("", "a", "b", "ab", "Abc", "a b", "é", "日本", "z😀")],
    "date": [
        f"DATE'{day}'" for day in ("0002-01-01", "1582-10-10", "1969-12-31", "2024-02-28", "9000-12-31")
    ],
    "timestamp": [
        f"TIMESTAMP'{timestamp}'"
        for timestamp in (
            *("1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "2024-02-29 12:00:00.5"),
            *("1925-01-15 00:00:00.000001", "2200-01-15 01:02:03.456789"),
        )
    ],
    DECIMAL_TYPE: [
        f"CAST({x} AS {DECIMAL_TYPE})" for x in ("0", "0.01", "-1.5", "7", "100", "1200.10", "-9999999999.99")
    ],
}


def get_element_type(array_type: str) -> str:
    return array_type.removeprefix("array<").removesuffix(">")


def get_value_type(map_type: str) -> str:
    return map_type.removeprefix("map<string,").removesuffix(">")


def generate_literal(random: Random, data_type: str, length: int | None = None) -> str:
    """Return a SQL literal of `data_type`. `length` is the element count if that is an array type."""
    if random.random() < 0.12:
        return f"CAST(NULL AS {data_type})"
    if data_type in _SCALAR_LITERALS:
        return random.choice(_SCALAR_LITERALS[data_type])
    if data_type == STRUCT_TYPE:
        return (
            f"named_struct('n', {generate_literal(random, 'int')}, 's', {generate_literal(random, 'string')})"
        )
    size = random.choice([0, 1, 2, 3, 3, 4, 5])
    if data_type.startswith("array"):
        elements = [generate_literal(random, get_element_type(data_type)) for _ in range(length or size)]
        return f"CAST(array({', '.join(elements)}) AS {data_type})"
    entries = [
        f"'{key}', {generate_literal(random, get_value_type(data_type))}"
        for key in random.sample("abcdef", size)
    ]
    return f"CAST(map({', '.join(entries)}) AS {data_type})"


def has_long_arrays(seed: int) -> bool:
    return seed % 4 == 1


def generate_rows(seed: int) -> list[dict[str, str]]:
    """Return rows that map each column name to a SQL literal."""
    random = Random(f"table {seed}")
    long_rows = random.sample(range(ROW_COUNT), 2) if has_long_arrays(seed) else []

    def generate_row(row_id: int) -> dict[str, str]:
        length = random.choice(LONG_ARRAY_LENGTHS) if row_id in long_rows else None
        return {
            "id": str(row_id),
            **{name: generate_literal(random, data_type, length) for data_type, name in COLUMNS.items()},
        }

    return list(map(generate_row, range(ROW_COUNT)))


def format_values_query(table: list[dict[str, str]]) -> str:
    lines = ",\n".join(f"  ({', '.join(row.values())})" for row in table)
    return f"SELECT * FROM VALUES\n{lines}\nAS data({', '.join(table[0])})"
