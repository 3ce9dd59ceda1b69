package org.elementwise.compiler.types;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Python's {@code bytes}, or a {@code bytearray} that is only read.
 *
 * @param data must not be modified
 */
public record PyBytes(byte[] data, boolean isBytearray) implements PyObject {
  public static PyBytes of(byte[] data) {
    return new PyBytes(data, false);
  }

  @Override
  public boolean isTruthy() {
    return data.length > 0;
  }

  @Override
  public boolean isEqualTo(Object other) {
    return other instanceof PyBytes bytes && Arrays.equals(data, bytes.data);
  }

  @Override
  public Object toHashKey() {
    Fallback.require(!isBytearray);
    return ByteBuffer.wrap(data);
  }
}
