"""Opens the socket over which the JVM sends its requests. Responses use Spark's own socket to the worker.

A reused worker has run user code, which may have set a default timeout or replaced functions of the `socket`
module, as HTTP and proxy libraries do. This module therefore uses the immutable type `_socket.socket`.
"""

from __future__ import annotations

import _socket
import hmac
import io
import os
from contextlib import contextmanager, suppress
from typing import IO, Any, Iterator

_is_tcp_nodelay_set = False


class _SocketReader(io.RawIOBase):
    def __init__(self, connection: _socket.socket) -> None:
        self.connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.connection.recv_into(buffer)


def set_tcp_nodelay(response_stream: IO[bytes]) -> None:
    """Set TCP_NODELAY on Spark's socket, so that the end of a response does not wait for an ACK.

    Runs once per worker, before any user code: under a default timeout, wrapping the descriptor in a socket
    object would make it non-blocking.
    """
    global _is_tcp_nodelay_set
    if not _is_tcp_nodelay_set:
        _is_tcp_nodelay_set = True
        with suppress(OSError):  # Spark's socket may be a Unix domain socket.
            duplicate = _socket.socket(fileno=os.dup(response_stream.fileno()))
            try:
                duplicate.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
            finally:
                duplicate.close()


@contextmanager
def connect_to_jvm(host: str, port: int, worker_secret: bytes) -> Iterator[tuple[int, IO[bytes]]]:
    """Connect to the JVM and send `worker_secret`. Yield the local port and the stream of requests."""
    connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
    try:
        connection.settimeout(None)
        connection.connect((host, port))
        connection.sendall(worker_secret)
        yield connection.getsockname()[1], io.BufferedReader(_SocketReader(connection))
    finally:
        connection.close()


def authenticate_jvm(request_stream: IO[bytes], jvm_secret: bytes) -> None:
    """Raise PermissionError unless `request_stream` starts with `jvm_secret`.

    Requests contain pickles, which can execute code, so none may be read before this returns.
    """
    if not hmac.compare_digest(request_stream.read(len(jvm_secret)), jvm_secret):
        raise PermissionError("The peer of the request socket sent a wrong secret")
