"""The code that the agent runs in a PySpark worker.

Its source is sent inside the worker's command, the pickle that normally holds the user's function.
"""
