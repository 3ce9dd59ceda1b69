"""Forty model-written UDFs that resemble those in public code, in similar proportions.

These are the categories, with the number of UDFs in each. A UDF may also use the features of earlier ones.

1. Arithmetic, comparisons, None tests and conditionals: 4
2. String methods, built-ins, `math`, fields of a Row, lookups in a captured collection: 11
3. `re`: 2
4. Comprehensions and loops: 6
5. The rest of the standard library: 5
6. Third-party libraries, ML vectors and I/O: 12

An input is sized so that the handwritten UDF takes about 0.4 to 0.7 s on two cores with Spark 4.3.
The inputs with seeds 11 to 18 are smaller: most of them take 0.1 to 0.4 s.
"""

from typing import Any

from pyspark.sql import functions as F

from ..case_model import BenchmarkCase, UdfSpec, build_transform_case
from . import arithmetic, built_ins, patterns_and_loops, standard_library, third_party
from .shared_inputs import UdfTable


def build_null_literal(*_: Any) -> Any:
    """Replace any of these UDFs in the query that measures the lower bound."""
    return F.lit(None)


def _build_cases(udfs: UdfTable) -> list[BenchmarkCase]:
    return [
        build_transform_case(
            f"transform, {name}", input_spec, UdfSpec(function, return_type, build_null_literal)
        )
        for name, (input_spec, function, return_type) in udfs.items()
    ]


CASES = [
    case
    for module in (arithmetic, built_ins, patterns_and_loops, standard_library, third_party)
    for case in _build_cases(module.UDFS)
]
