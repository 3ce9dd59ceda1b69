"""`is_self_contained` accepts a pickle only if loading it runs no code of the user's."""

import math
import os
import sys

import pytest
from pyspark import cloudpickle
from pyspark.sql.types import ArrayType, LongType

from elementwise_runtime.frontend import is_self_contained


class ComputedOnLoad:
    def __init__(self, function, *arguments):
        self.reduction = function, arguments

    def __reduce__(self):
        return self.reduction


def create_command(captured_value):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    try:
        return cloudpickle.dumps((lambda x: math.floor(x) + captured_value, ArrayType(LongType())))
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[__name__])


@pytest.mark.parametrize("value", [1, {"a": [1.5, ("b", None)]}, {1, 2}, lambda: 1])
def test_accepts_plain_values_and_functions(value):
    assert is_self_contained(create_command(value))
    assert is_self_contained(create_command(value) * 2)


@pytest.mark.parametrize(
    "value",
    [ComputedOnLoad(os.getpid), ComputedOnLoad(eval, "1"), ComputedOnLoad(lambda: 1), "x" * 40_000],
    ids=["module function", "built-in", "function by value", "large"],
)
def test_rejects_code_that_runs_on_load_and_large_pickles(value):
    assert not is_self_contained(create_command(1) + create_command(value))
