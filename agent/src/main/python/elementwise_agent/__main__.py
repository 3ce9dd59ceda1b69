"""The `elementwise-agent` command, which passes its arguments to the jar's command line."""

from __future__ import annotations

import os
import subprocess
import sys
from importlib.util import find_spec

from .jar import jar_path


def main() -> int | str:
    """Return the exit status, or an error message for `sys.exit`."""
    java_home = os.environ.get("JAVA_HOME")
    java = os.path.join(java_home, "bin", "java") if java_home else "java"  # The rule of Spark's scripts.
    # The jar locates PySpark through PYSPARK_PYTHON, and this interpreter may not be on the PATH.
    overrides = {"PYSPARK_PYTHON": sys.executable} if find_spec("pyspark") else {}
    try:
        return subprocess.call([java, "-jar", jar_path(), *sys.argv[1:]], env={**os.environ, **overrides})
    except OSError as error:
        return f"elementwise-agent: cannot run {java}: {error.strerror}. Install Java, or set JAVA_HOME."


if __name__ == "__main__":
    sys.exit(main())
