package org.elementwise.python.protocol;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Reads integers and strings in version 2 of Python's {@code marshal} format, where a one-byte type
 * tag precedes each value. The tags are named as in CPython's {@code marshal.c}.
 */
public final class MarshalFormat {
  /** A value has a type or a magnitude that the reader does not accept. */
  public static final class TypeMismatchException extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** Ends a dict. */
  public static final byte TYPE_NULL = '0';

  public static final byte TYPE_NONE = 'N';
  public static final byte TYPE_FALSE = 'F';
  public static final byte TYPE_TRUE = 'T';
  public static final byte TYPE_INT = 'i';
  public static final byte TYPE_LONG = 'l';
  public static final byte TYPE_BINARY_FLOAT = 'g';

  /** Python's {@code bytes}. */
  public static final byte TYPE_STRING = 's';

  public static final byte TYPE_UNICODE = 'u';
  public static final byte TYPE_TUPLE = '(';
  public static final byte TYPE_LIST = '[';
  public static final byte TYPE_DICT = '{';

  /** A {@link #TYPE_LONG} value is a sequence of 15-bit digits, each stored in two bytes. */
  private static final int DIGIT_BITS = 15;

  private MarshalFormat() {}

  /** Reads the value that follows {@code tag}, which must be an int within the range of a long. */
  public static long readLong(byte tag, ByteBuffer in) {
    if (tag == TYPE_INT) {
      return in.getInt();
    }
    requireMatch(tag == TYPE_LONG);
    // The digit count has the sign of the value. The least significant digit comes first.
    int signedDigitCount = in.getInt();
    long magnitude = 0;
    long bitCount = Math.abs(signedDigitCount) * (long) DIGIT_BITS;
    for (int shift = 0; shift < bitCount; shift += DIGIT_BITS) {
      long digit = in.getShort();
      requireMatch(shift < Long.SIZE && digit << shift >>> shift == digit);
      magnitude |= digit << shift;
    }
    requireMatch(magnitude >= 0 || (signedDigitCount < 0 && magnitude == Long.MIN_VALUE));
    return signedDigitCount < 0 ? -magnitude : magnitude;
  }

  /**
   * Reads the value that follows {@code tag}, which must be a str without surrogates. The result is
   * a copy, so it does not keep the buffer of {@code in} alive.
   */
  public static UTF8String readString(byte tag, ByteBuffer in) {
    requireMatch(tag == TYPE_UNICODE);
    int length = in.getInt();
    int start = in.arrayOffset() + in.position();
    in.position(in.position() + length);
    byte[] bytes = in.array();
    for (int i = start; i < start + length; i++) {
      // Python writes a surrogate as 0xED and a byte from 0xA0 up, which is not valid UTF-8.
      requireMatch(bytes[i] != (byte) 0xED || bytes[i + 1] < (byte) 0xA0);
    }
    return UTF8String.fromBytes(Arrays.copyOfRange(bytes, start, start + length));
  }

  /** Throws {@link TypeMismatchException} unless {@code isMatch}. */
  public static void requireMatch(boolean isMatch) {
    if (!isMatch) {
      throw new TypeMismatchException();
    }
  }
}
