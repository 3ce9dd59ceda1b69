"""The inputs that several modules of this package use, and helpers that build SQL for random data."""

from collections.abc import Callable
from typing import Any

from ..case_model import InputSpec

UdfTable = dict[str, tuple[InputSpec, Callable[..., Any], str]]
"""Maps the name of a case to its input, its Python function and its return type."""

PRICES = InputSpec("concat(' $', r % 900, '.', r % 97)", 500_000, mean_length=20, seed=13)
PHRASES = InputSpec(
    "concat('The quick ', conv(r, 10, 36), ' of a Fox, ', r)", 200_000, mean_length=5, seed=14
)


def build_random_int_sql(salt: int, upper_bound: int) -> str:
    """Return SQL for a random integer in [0, upper_bound). Different salts give independent values."""
    return f"pmod(hash(r, {salt}), {upper_bound})"


def build_choice_sql(salt: int, *choices: str) -> str:
    """Return SQL that randomly selects one of `choices`, which are SQL expressions."""
    return f"element_at(array({', '.join(choices)}), {build_random_int_sql(salt, len(choices))} + 1)"


def build_string_choice_sql(salt: int, *strings: str) -> str:
    """Return SQL that randomly selects one of `strings`."""
    return build_choice_sql(salt, *(f"'{string}'" for string in strings))


FIRST_NAME = build_string_choice_sql(
    101, "james", "Mary", "ROBERT", "Linda", "wei", "Priya", "ahmed", "Anne Marie", "José", "zoë", "Tom", "li"
)
LAST_NAME = build_string_choice_sql(
    102, "smith", "Johnson", "BROWN", "garcia", "Patel", "chen", "van Dijk", "Müller", "Okafor", "Lee", "kim"
)
TIMESTAMP = "timestamp_seconds(1600000000 + r * 97)"
REVIEW = "concat_ws(' ', {}, {}, {}, {})".format(
    build_string_choice_sql(103, "I think the", "Honestly this", "The", "Our new", "My second", "Well, the"),
    build_string_choice_sql(
        104, "phone", "hotel room", "delivery", "battery", "movie", "service", "laptop", "app", "café"
    ),
    build_string_choice_sql(
        105, "was great,", "is not good", "was terrible.", "is really slow", "works fine", "is excellent!"
    ),
    build_string_choice_sql(
        106,
        "and I would buy it again",
        "but the price is bad",
        "so we asked for a refund",
        "for the money",
        "and the kids love it",
        "after 3 weeks of use",
        "as the seller said",
        "overall",
        "to be fair 👍",
    ),
)
