package org.elementwise.backport;

import java.nio.Buffer;
import java.nio.ByteBuffer;

/**
 * Backports of {@link ByteBuffer} methods that were added after Java 8. In Java 8, {@code flip} and
 * {@code position} exist only on {@link Buffer}, and return that type.
 */
public final class ByteBufferBackport {
  private ByteBufferBackport() {}

  public static ByteBuffer flip(ByteBuffer buffer) {
    return (ByteBuffer) ((Buffer) buffer).flip();
  }

  public static ByteBuffer position(ByteBuffer buffer, int position) {
    return (ByteBuffer) ((Buffer) buffer).position(position);
  }

  public static ByteBuffer slice(ByteBuffer buffer, int index, int length) {
    Buffer duplicate = buffer.duplicate();
    return ((ByteBuffer) duplicate.limit(index + length).position(index)).slice();
  }
}
