"""Values that reach a UDF or a replayed loop share nothing mutable, and Rows behave as PySpark's do."""

import marshal
import pickle

import pytest
from pyspark.sql.types import ArrayType, ByteType, LongType, MapType, Row, StringType, StructType

from elementwise_runtime.replay.type_check import build_type_check
from elementwise_runtime.values.defensive_copy import build_argument_copier, create_rows
from elementwise_runtime.values.result_encoder import marshal_results

STRUCT_TYPE = StructType().add("n", ByteType(), nullable=False).add("tags", ArrayType(StringType()))


@pytest.mark.parametrize("value", [(1, ["a"]), {"n": 1}, Row(n=1, tags=[None]), None])
def test_matching_struct_is_marshalled_as_a_tuple(value):
    expected = [build_type_check(STRUCT_TYPE)(value), None]
    assert marshal.loads(marshal_results([value, None], STRUCT_TYPE)) == expected


def test_checked_result_shares_no_list_with_the_function():
    tags = ["é"]
    checked_result = build_type_check(ArrayType(STRUCT_TYPE))([(-128, tags)])
    tags.clear()
    assert checked_result == [Row(n=-128, tags=["é"])]


def test_created_rows_behave_print_and_pickle_as_pyspark_rows():
    [row], expected = create_rows(["n", "count"], [(1, ["a"])]), Row(n=1, count=["a"])
    assert (repr(row), row.asDict(), row.n, row.count(1)) == (repr(expected), expected.asDict(), 1, 1)
    assert type(row) is type(pickle.loads(pickle.dumps(row))) is Row


def test_rows_share_no_list_of_field_names():
    first, second = create_rows(["n"], [(1,), (2,)])
    first.__fields__[0] = "renamed"
    assert second.asDict() == {"n": 2}


def test_argument_copy_shares_no_list_or_dict():
    original = {"key": (1, ["a"])}
    copy = build_argument_copier(MapType(StringType(), STRUCT_TYPE))(original)
    copy.pop("key").tags.clear()
    assert original == {"key": (1, ["a"])}
    assert build_argument_copier(LongType()) is None
