"""Formats Python results for the comparison with compiled code, and infers their Spark types."""

import struct

SPARK_TYPE_BY_CLASS = {bool: "boolean", int: "bigint", float: "double", str: "string"}


def infer_spark_type(value):
    """Return the DDL of a Spark type that `value` may match. It is `int` if there is no better one."""
    if isinstance(value, tuple) and value:
        fields = [f"f{index}: {infer_spark_type(item)}" for index, item in enumerate(value)]
        return f"struct<{', '.join(fields)}>"
    if type(value) is list:
        return f"array<{_infer_element_type(value)}>"
    if type(value) is dict:
        key_type = _infer_element_type(value)
        return f"map<{'int' if '<' in key_type else key_type}, {_infer_element_type(value.values())}>"
    return SPARK_TYPE_BY_CLASS.get(type(value), "int")


def drop_ambiguous_types(spark_types):
    """Drop the struct types if some results are dicts, since Spark also converts a dict to a struct."""
    has_maps = any("map<" in spark_type for spark_type in spark_types)
    return [spark_type for spark_type in spark_types if not (has_maps and "struct<" in spark_type)]


def _infer_element_type(items):
    return infer_spark_type(_find_example(items))


def _find_example(items):
    return next((item for item in items if item is not None), None)


def coerce_integers(value, example):
    """Convert the ints in `value` that the Spark type of `example` declares as strings, as Spark does."""
    if type(value) is list and type(example) is list:
        return [coerce_integers(item, _find_example(example)) for item in value]
    if type(value) is dict and type(example) is dict:
        return {key: coerce_integers(item, _find_example(example.values())) for key, item in value.items()}
    if isinstance(value, tuple) and isinstance(example, tuple) and len(value) == len(example):
        return tuple(map(coerce_integers, value, example))
    return str(value) if type(value) is int and type(example) is str else value


def format_value(value):
    """Format `value` as `CpythonComparison.formatValue` does Spark's, so that 1, 1.0 and True all differ."""
    if isinstance(value, (tuple, list)):
        return ("[{}]" if type(value) is list else "({})").format(" ".join(map(format_value, value)))
    if type(value) is dict:
        return "{" + format_value(list(value)) + format_value(list(value.values())) + "}"
    if type(value) is float:
        return "nan" if value != value else f"f{struct.unpack('q', struct.pack('d', value))[0]}"
    if type(value) is str:
        return "'" + value.encode("utf-8", "backslashreplace").decode() + "'"
    return str(value).lower() if value is None or type(value) in (bool, int) else type(value).__name__
