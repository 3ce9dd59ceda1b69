"""Forty model-written, held-out UDFs that use only the standard library and Row. Do not tune on them.

They were written without sight of the compiler. The proportions follow a survey of 180 public UDFs that use
only the standard library. A UDF may also use the features of earlier categories.

1. Arithmetic, conditionals, string methods, built-ins, simple `math`, Row fields, lookups and loops: 20
2. `re`: 4
3. `datetime`: 4
4. A number or bool under the return type `string`: 1
5. Logarithms, trigonometry and float powers: 1
6. Less common built-ins and methods, and the Row constructor: 2
7. `json`: 2
8. Logging, bytes, a map result, `unicodedata`, `urllib.parse` and Decimal: 1 each

Seven of them recover in an `except` clause. About 5 to 10% of each input is null, empty or malformed.
"""

from ..case_model import UdfSpec, build_transform_case
from ..everyday_cases import build_null_literal
from . import conversions, dates, library_calls, numbers_and_records, patterns, text

CASES = [
    build_transform_case(f"transform, {name}", input_spec, UdfSpec(function, return_type, build_null_literal))
    for module in (numbers_and_records, text, patterns, dates, conversions, library_calls)
    for name, (input_spec, function, return_type) in module.UDFS.items()
]
