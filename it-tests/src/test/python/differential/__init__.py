"""Seeded tests that compare Python UDFs under the agent with JVM UDFs and native expressions."""
