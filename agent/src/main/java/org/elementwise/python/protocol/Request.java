package org.elementwise.python.protocol;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Builds one message to a Python worker. Numbers are in the machine's byte order. */
public final class Request {
  private static final int INITIAL_CAPACITY_BYTES = 256;

  /** The buffer doubles while it is small, and then keeps at most this much spare capacity. */
  private static final int MAX_SPARE_BYTES = 1 << 20;

  private ByteBuffer buffer =
      ByteBuffer.allocate(INITIAL_CAPACITY_BYTES).order(ByteOrder.nativeOrder());

  public Request(RequestType type) {
    writeInt(0); // The length prefix, which writeTo fills in.
    writeInt(type.ordinal());
  }

  public Request writeInt(int value) {
    ensureRemaining(Integer.BYTES).putInt(value);
    return this;
  }

  public Request writeLong(long value) {
    ensureRemaining(Long.BYTES).putLong(value);
    return this;
  }

  /** Appends {@code bytes} with a length prefix. */
  public Request writeBytes(byte[] bytes) {
    reserveBytes(bytes.length).put(bytes);
    return this;
  }

  /** Appends {@code values} with their length in bytes as a prefix. */
  public Request writeInts(int[] values) {
    reserveBytes((long) Integer.BYTES * values.length).asIntBuffer().put(values);
    return this;
  }

  /**
   * Appends a length-prefixed field of {@code length} bytes, and returns a view for filling it. The
   * view is valid only until the next field is appended.
   */
  public ByteBuffer reserveBytes(long length) {
    int start = ensureRemaining(Integer.BYTES + length).putInt((int) length).position();
    buffer.position(start + (int) length);
    return buffer.slice(start, (int) length).order(ByteOrder.nativeOrder());
  }

  public int getSizeInBytes() {
    return buffer.position();
  }

  /** Discards the fields appended since {@link #getSizeInBytes} returned {@code sizeInBytes}. */
  public void truncateToSize(int sizeInBytes) {
    buffer.position(sizeInBytes);
  }

  public void writeTo(OutputStream out) throws IOException {
    buffer.putInt(0, getSizeInBytes() - Integer.BYTES);
    out.write(buffer.array(), 0, getSizeInBytes());
  }

  private ByteBuffer ensureRemaining(long byteCount) {
    if (byteCount > buffer.remaining()) {
      int spareBytes = Math.min(getSizeInBytes() + INITIAL_CAPACITY_BYTES, MAX_SPARE_BYTES);
      int capacity = Math.toIntExact(getSizeInBytes() + byteCount + spareBytes);
      buffer = ByteBuffer.allocate(capacity).order(ByteOrder.nativeOrder()).put(buffer.flip());
    }
    return buffer;
  }
}
