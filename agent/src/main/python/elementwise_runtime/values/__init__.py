"""Decodes, copies, measures and encodes Python values of Spark's data types. Nothing here calls a UDF."""
