"""Registers the UDFs that a query names, in Python or in the JVM, on first use."""

import re

from pyspark.sql import SparkSession

from .functions import FUNCTIONS, make_udf

_UDF_CALL = re.compile(r"\b((py\d*|jvm)_(\w+)_([a-z]+))\(")


class UdfRegistry:
    """`py_mix_pandas` is the function `mix` as a pandas UDF, and `jvm_mix_pandas` is its JVM equivalent."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self.registered_names: set[str] = set()

    def register_udfs_in(self, sql: str) -> None:
        for name, prefix, function, eval_type in _UDF_CALL.findall(sql):
            if name in self.registered_names:
                continue
            if prefix == "jvm":
                class_name = "ReferenceUdfs$" + function.title().replace("_", "")
                self.spark.udf.registerJavaFunction(name, class_name, FUNCTIONS[function].return_type)
            else:
                self.spark.udf.register(name, make_udf(FUNCTIONS[function], eval_type))
            self.registered_names.add(name)
