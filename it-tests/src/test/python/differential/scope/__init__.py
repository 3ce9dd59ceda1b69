"""Compares `spark.elementwise.scope=all` with stock Spark, on generated queries."""
