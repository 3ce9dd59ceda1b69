"""Describes the machine and the software versions, and starts a local Spark session."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

PROJECT_ROOT = Path(__file__).resolve().parents[1]
OUTPUT_DIRECTORY = PROJECT_ROOT / "target/bench"
SPARK_VERSION = tuple(int(component) for component in pyspark.__version__.split(".")[:2])
CORE_COUNT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
JAVA_EXECUTABLE = str(Path(os.environ["JAVA_HOME"], "bin/java")) if os.environ.get("JAVA_HOME") else "java"


def describe_environment() -> str:
    java_process = subprocess.run([JAVA_EXECUTABLE, "--version"], capture_output=True, text=True, check=True)
    java_version = java_process.stdout.split()[1]
    cpu_info = Path("/proc/cpuinfo")
    cpu_model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    cpu_name = cpu_model[1] if cpu_model else platform.machine()
    memory_gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"Spark {pyspark.__version__}, Java {java_version}, Python {platform.python_version()}; "
        f"{CORE_COUNT} cores of {cpu_name}, {memory_gigabytes:.0f} GB"
    )


@contextmanager
def start_spark(agent_jar: Path | None, use_connect: bool = False) -> Iterator[SparkSession]:
    """Start Spark, with the agent if `agent_jar` is given. UDF settings keep their defaults."""
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["PYTHONPATH"] = str(PROJECT_ROOT)
    os.environ["SPARK_HOME"] = str(Path(pyspark.__file__).parent)
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.memory": "4g",
        "spark.log.level": "OFF",
        "spark.sql.shuffle.partitions": str(CORE_COUNT),
        "spark.sql.warehouse.dir": str(OUTPUT_DIRECTORY / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    if agent_jar:
        settings["spark.driver.extraJavaOptions"] = f'"-javaagent:{agent_jar.resolve()}"'
    master = f"local[{CORE_COUNT}]"
    builder = SparkSession.builder.remote(master) if use_connect else SparkSession.builder.master(master)
    for key, value in settings.items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()
