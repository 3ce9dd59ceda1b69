"""A UDF that patches process-wide state does not break later tasks that reuse its worker."""

import socket
from uuid import uuid4

import pytest
from pyspark.sql import functions as F

pytestmark = [pytest.mark.no_reference, pytest.mark.modes("classic", "cluster")]


def set_default_timeout():
    socket.setdefaulttimeout(0.001)


def refuse_connection(*_):
    raise ConnectionRefusedError("The stub opens no connection")


def replace_socket_class():
    socket.socket = type("ProxiedSocket", (socket.socket,), {"connect": refuse_connection})


def replace_socket_functions():
    socket.socket.connect = socket.create_connection = socket.getaddrinfo = refuse_connection


@pytest.mark.parametrize(
    "patch_sockets", [set_default_timeout, replace_socket_class, replace_socket_functions]
)
def test_udf_may_patch_the_socket_module(spark, udf, monkeypatch, patch_sockets):
    # Spark pools workers by environment, so a unique value isolates the patched workers from other tests.
    monkeypatch.setitem(spark.sparkContext.environment, "WORKER_POOL", uuid4().hex)
    fetch_page = udf(lambda _: patch_sockets() or "x" * 20_000, "string", useArrow=False)
    total_length = F.sum(F.length(F.transform(F.array("id"), lambda x: fetch_page(x))[0]))
    for _ in range(3):
        assert spark.range(0, 500, 1, 1).select(total_length).first()[0] == 10_000_000
