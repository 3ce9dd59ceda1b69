"""Starts classic and Spark Connect sessions, in local or cluster mode. Only the driver loads the agent."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

from waiting import wait_until

LOCAL_MASTER = "local[2]"
CLUSTER_MASTER = "local-cluster[2,1,2048]"
MASTER_BY_MODE = {
    "classic": LOCAL_MASTER,
    "cluster": CLUSTER_MASTER,
    "connect": LOCAL_MASTER,
    "connect-cluster": CLUSTER_MASTER,
}
CONNECT_SERVER_CLASS = "org.apache.spark.sql.connect.service.SparkConnectServer"


def build_conf(agent_jar, temp_directory):
    """Returns the tests' Spark settings. The driver gets `-javaagent` unless `agent_jar` is None."""
    # These JVMs are too short-lived to benefit from the C2 compiler.
    jvm_options = f"-XX:TieredStopAtLevel=1 -Djava.io.tmpdir={temp_directory}"
    driver_options = f'{jvm_options} "-javaagent:{agent_jar}"' if agent_jar else jvm_options
    return {
        "spark.default.parallelism": "2",
        "spark.driver.extraJavaOptions": driver_options,
        "spark.driver.memory": "2g",
        "spark.elementwise.internal.failOnCompilerError": "true",
        "spark.executor.extraJavaOptions": jvm_options,
        "spark.sql.ansi.enabled": "true",
        "spark.sql.debug.maxToStringFields": "10000",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.ui.retainedExecutions": "10",
        "spark.sql.warehouse.dir": str(temp_directory / "warehouse"),
        "spark.task.maxFailures": "2",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


def add_extension(conf, agent_jar):
    """Adds `agent_jar` to `conf` as a session extension, keeping any jars and extensions already there."""
    for key, value in {
        "spark.jars": agent_jar,
        "spark.sql.extensions": "org.elementwise.ElementwiseExtensions",
    }.items():
        conf[key] = f"{conf[key]},{value}" if key in conf else str(value)


def start_session(mode, conf):
    """Returns a context manager that yields a session for `mode`, a key of `MASTER_BY_MODE`."""
    start = _start_connect_session if "connect" in mode else _start_classic_session
    return start(MASTER_BY_MODE[mode], conf)


def create_second_session(spark):
    """Returns a new session on the same driver as `spark`."""
    if isinstance(spark, SparkSession):
        return spark.newSession()
    port = spark.conf.get("spark.connect.grpc.binding.port")
    return SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()


def _start_classic_session(master, conf):
    return SparkSession.builder.master(master).config(map=conf).getOrCreate()


@contextmanager
def _start_connect_session(master, conf):
    """Starts a Connect server in a subprocess, and yields a client that is configured only with its URL."""
    port = _find_free_port()
    conf = {
        **conf,
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
    }
    spark_submit = Path(os.environ["SPARK_HOME"], "bin/spark-submit")
    options = [argument for key, value in conf.items() for argument in ("--conf", f"{key}={value}")]
    command = [spark_submit, "--master", master, "--class", CONNECT_SERVER_CLASS, *options, "spark-internal"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as server:
        try:
            wait_until(
                lambda: server.poll() is not None or _is_port_listening(port),
                "the server starts",
                timeout_seconds=120,
            )
            assert server.poll() is None, "the Connect server exited"
            session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").getOrCreate()
            yield session
            session.stop()
        finally:
            server.terminate()


def _find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _is_port_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
