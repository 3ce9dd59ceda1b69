"""Which functions the compiler's frontend rejects, and how it detects changes to captured values.

`CompilerDifferentialTest` compiles and runs the functions that it accepts.
"""

import decimal
import marshal
import sys
from types import ModuleType

import pytest
from pyspark.sql.types import Row

from elementwise_runtime.frontend import CaptureSet, translate_function
from elementwise_runtime.frontend.ir_builder import ROW_METHODS


def load_module(source):
    module = ModuleType("udfs")
    exec(compile(source, "/project/udfs.py", "exec"), vars(module))
    return module


def get_unsupported_reason(function):
    return translate_function(function, [""], CaptureSet(max_item_count=1000)).unsupported_reason


@pytest.mark.parametrize(
    "source, expected_reason",
    [
        ("def f(x):\n global n\n n = x", "it uses the opcode STORE_GLOBAL"),
        ("async def f(x): return 1", "it uses async"),
        ("def f(x): return max(*x)", "it makes a call with * or **, other than f(*args, **kwargs)"),
        ("def f(x, **options): return options.values", "it reads the attribute values of **kwargs"),
        ("def f(x):\n a, b = c, d = (v for v in x)", "it uses a generator twice"),
        ("def f(x): return x.timestamp(local_zone=1)", "it calls .timestamp with unsupported arguments"),
        ("def f(x, **options): return options", "it uses **kwargs as a value"),
        ("def f(x, y): return 1", "the arguments do not match the parameters of f"),
        ("def g(): return ValueError()\ndef f(x): raise g", "it uses udfs.g as a value"),
        (
            "import datetime, enum\nclass E(datetime.date, enum.Enum): A = 2024, 1, 1\n"
            "def f(x): return x == E.A",
            "it uses an object of class E as a value",
        ),
        (
            "import enum\nclass E(enum.Enum): A = 1\nE._value2member_map_[2] = E.A\n"
            "def f(x): return E(x).name",
            "it calls udfs.E",
        ),
        ("def f(x): yield x", "it uses yield"),
        ("def f(x): return missing", "it reads the undefined name missing"),
        ("class int: pass\ndef f(x): return int(x)", "it calls udfs.int"),
        (
            "import collections\nT = collections.defaultdict(int)\ndef f(x): return T[x]",
            "it uses an object of class defaultdict as a value",
        ),
        ("T = []\nT.append(T)\ndef f(x): return len(T)", "its captured data is too large"),
        ("def f(x): return x.count", "it reads the attribute count"),
        ("def f(x): return x()", "it computes the function to call at run time"),
        (
            "def f(x): return (abs if x else len)(x) + x + x",
            "a conditional expression selects a function or module",
        ),
        ("def f(x):\n t = type(x)\n return t is int", "it stores the result of type() in the variable t"),
        (
            "def f(x):\n g = abs\n g = len\n return g(x)",
            "it stores abs in the variable g, which is reassigned or read earlier",
        ),
        (
            "def f(x):\n items = (v for v in x)\n return sum(items) + sum(items)",
            "it uses a generator as a value",
        ),
        ("import re\ndef f(x): return re.search(r'\\B', x)", r"it uses a regular expression with \B"),
        ("import urllib.parse\ndef f(x): return urllib.parse.urlparse(x)", "it calls urllib.parse.urlparse"),
        ("class E(Exception):\n def __init__(self): pass\ndef f(x): raise E", "it calls udfs.E"),
        (
            "def f(x): return f(x)",
            "it uses recursion, or nests over 12 calls",
        ),
    ],
)
def test_unsupported_reason_is_reported(source, expected_reason):
    location, reason = get_unsupported_reason(load_module(source).f).split(": ", 1)
    assert location.startswith("udfs.py:")
    assert reason == expected_reason


def test_reason_has_the_line_in_the_innermost_user_function():
    source = "import random\ndef g(x):\n y = x\n return random.choice(y)\ndef f(x):\n return g(x)"
    assert get_unsupported_reason(load_module(source).f) == "udfs.py:4: it calls random.Random.choice"


def test_long_helper_becomes_one_function_for_all_its_calls():
    module = load_module(f"def g(x): return {' + '.join(['x'] * 50)}\ndef f(x): return g(x) + g(x + 1)")
    assert len(marshal.loads(translate_function(module.f, [""], CaptureSet(10)).serialized_ir)) == 2


def test_change_to_the_decimal_context_is_detected():
    captures = CaptureSet(max_item_count=1000)
    assert translate_function(lambda x: decimal.Decimal(x) / 3, [""], captures).unsupported_reason == ""
    with decimal.localcontext(prec=5):
        assert not captures.is_unchanged()
        assert get_unsupported_reason(decimal.Decimal).endswith("their context is not the default")
    assert captures.is_unchanged()


def test_other_python_implementation_is_rejected(monkeypatch):
    monkeypatch.setattr(sys.implementation, "name", "pypy")
    assert "the compiler does not support pypy 3." in get_unsupported_reason(lambda x: x)


@pytest.mark.parametrize(
    "change",
    ["N = 2", "T['a'].append(2)", "T['a'][0] = 1.0", "T['b'] = object()", "g = abs", "len = abs", "C.n = 2"],
)
def test_change_to_a_captured_value_is_detected(change):
    module = load_module(
        "N = 1\nT = {'a': [1]}\nclass C: n = 1\ndef g(x): return x + C.n\n"
        "def f(x): return g(x) + N + len(T['a'])"
    )
    captures = CaptureSet(max_item_count=1000)
    assert translate_function(module.f, [""], captures).unsupported_reason == ""
    assert captures.reads_shared_state
    assert captures.is_unchanged()
    exec(change, vars(module))
    assert not captures.is_unchanged()


def test_row_methods_match_pyspark():
    assert {name for name in dir(Row) if not name.startswith("__")} == set(ROW_METHODS)
