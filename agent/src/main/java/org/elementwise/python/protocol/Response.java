package org.elementwise.python.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads the fields of one message from a Python worker, in order. */
public final class Response {
  /**
   * The size of results at which the worker stops a {@link RequestType#CALL}, and leaves its
   * remaining rows to the next request. A response may be up to twice as large, or hold one larger
   * result.
   */
  public static final int MAX_RESULT_BYTES = 8 << 20;

  private final ByteBuffer buffer;

  public Response(byte[] message) {
    buffer = ByteBuffer.wrap(message).order(ByteOrder.nativeOrder());
  }

  public int readInt() {
    return buffer.getInt();
  }

  public long readLong() {
    return buffer.getLong();
  }

  public boolean readBoolean() {
    return readInt() != 0;
  }

  /** Returns a view of a length-prefixed byte string, without copying it. */
  public ByteBuffer readBuffer() {
    int length = readInt();
    int start = buffer.position();
    buffer.position(start + length);
    return buffer.slice(start, length).order(ByteOrder.nativeOrder());
  }

  public byte[] readBytes() {
    ByteBuffer view = readBuffer();
    byte[] bytes = new byte[view.remaining()];
    view.get(bytes);
    return bytes;
  }

  public String readString() {
    return new String(readBytes(), UTF_8);
  }
}
