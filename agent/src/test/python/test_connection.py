"""The worker's end of the request socket authenticates, whatever user code did to the `socket` module."""

import io
import socket

import pytest

from elementwise_runtime import connection
from elementwise_runtime.server import ServerLauncher

WORKER_SECRET, JVM_SECRET = b"w" * 32, b"j" * 32


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def test_worker_sends_its_secret_first(listener):
    with connection.connect_to_jvm(*listener.getsockname(), WORKER_SECRET), listener.accept()[0] as peer:
        assert peer.recv(32) == WORKER_SECRET


@pytest.mark.parametrize("peer_secret", [b"", JVM_SECRET[:-1], WORKER_SECRET])
def test_worker_rejects_a_peer_without_the_secret(listener, tmp_path, peer_secret):
    def accept_and_send():
        with listener.accept()[0] as peer:
            peer.recv(32)
            peer.sendall(peer_secret)
        yield from ()

    launcher = ServerLauncher(*listener.getsockname(), WORKER_SECRET, JVM_SECRET)
    with open(tmp_path / "responses", "wb") as responses, pytest.raises(
        PermissionError, match="wrong secret"
    ):
        launcher.dump_stream(accept_and_send(), responses)


def test_authentication_consumes_only_the_secret():
    requests = io.BytesIO(JVM_SECRET + b"request")
    connection.authenticate_jvm(requests, JVM_SECRET)
    assert requests.read() == b"request"
