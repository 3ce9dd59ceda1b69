package org.elementwise.python;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The JVM's end of the request socket accepts only the worker that knows the secret. */
class WorkerConnectionTest {
  private static final byte[] SECRET = {1, 2, 3, 4};

  @AutoClose
  private final ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());

  WorkerConnectionTest() throws IOException {}

  @Test
  void silentPeerIsClosedAndTheWorkerIsAccepted() throws IOException {
    try (Socket silentPeer = connectAndSend(new byte[0]);
        Socket worker = connectAndSend(SECRET);
        Socket accepted = WorkerConnection.acceptWorker(server, worker.getLocalPort(), SECRET)) {
      assertThat(accepted.getPort()).isEqualTo(worker.getLocalPort());
      assertThat(silentPeer.getInputStream().read()).isEqualTo(-1);
    }
  }

  @Test
  void wrongSecretIsRejected() throws IOException {
    try (Socket peer = connectAndSend(new byte[] {1, 2, 3, 5})) {
      assertThatIOException()
          .isThrownBy(() -> WorkerConnection.acceptWorker(server, peer.getLocalPort(), SECRET))
          .withMessageContaining("wrong secret");
      assertThat(peer.getInputStream().read()).isEqualTo(-1);
    }
  }

  private Socket connectAndSend(byte[] bytes) throws IOException {
    Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
    socket.getOutputStream().write(bytes);
    return socket;
  }
}
