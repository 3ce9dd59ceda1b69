"""Category 1: arithmetic, comparisons, None tests and conditionals."""

from ..case_model import InputSpec
from .shared_inputs import UdfTable

AGES = InputSpec("int(r % 100)", 1_000_000, mean_length=15, has_nulls=True, seed=11)
TEMPERATURES = InputSpec("(r % 1200) / 10D - 10", 2_600_000, mean_length=24, has_nulls=True, seed=19)
RATINGS = InputSpec("(r % 10 + 1) / 2D", 4_000_000, mean_length=20, seed=20)
SALARIES = InputSpec("8000 + r * 0.14D", 2_000_000, mean_length=6, has_nulls=True, seed=21)


def classify_age(age: int | None) -> str | None:
    if age is None:
        return None
    return "child" if age < 18 else "adult" if age < 65 else "senior"


def compute_net_salary(gross: float | None) -> float:
    if gross is None or gross <= 0:
        return 0.0
    if gross <= 12000:
        tax = 0.0
    elif gross <= 50000:
        tax = (gross - 12000) * 0.2
    else:
        tax = 7600 + (gross - 50000) * 0.4
    return gross - tax


UDFS: UdfTable = {
    "a chain of conditions": (AGES, classify_age, "string"),
    "a change of unit": (TEMPERATURES, lambda f: (f - 32) * 5.0 / 9.0 if f is not None else None, "double"),
    "a binary label": (RATINGS, lambda rating: 1 if rating >= 3.5 else 0, "int"),
    "tax brackets": (SALARIES, compute_net_salary, "double"),
}
