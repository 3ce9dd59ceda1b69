"""Runs a whole fold (`aggregate`) or sort (`array_sort`) in Python, to avoid a round trip per UDF call.

The JVM sends the lambda as a tree, the replay expression, and this package evaluates that with Spark's
semantics. Despite the name "replay", nothing is recorded or run twice.
"""
