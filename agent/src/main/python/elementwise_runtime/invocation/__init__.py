"""Calls a UDF for a batch of rows, with the conversions that PySpark applies for its eval type."""
