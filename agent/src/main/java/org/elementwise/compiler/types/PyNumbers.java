package org.elementwise.compiler.types;

import org.jspecify.annotations.Nullable;

/**
 * Converts between Python's {@code bool}, {@code int} and {@code float}. Each conversion
 * {@linkplain Fallback falls back} to Python if its argument has another type or is out of range.
 */
public final class PyNumbers {
  /** A double represents every integer up to this magnitude exactly. */
  public static final long MAX_EXACT_INTEGER = 1L << 53;

  private PyNumbers() {}

  /** Returns true if {@code value} is a bool, an int or a float. */
  public static boolean isNumber(Object value) {
    return value instanceof Number || value instanceof Boolean;
  }

  /** Returns true if {@code value} is finite and has no fractional part. */
  public static boolean isIntegral(double value) {
    return Double.isFinite(value) && value == Math.rint(value);
  }

  /** Converts a bool or an int. */
  public static long toLong(@Nullable Object value) {
    if (value instanceof Long longValue) {
      return longValue;
    }
    Fallback.require(value instanceof Boolean);
    return Boolean.TRUE.equals(value) ? 1 : 0;
  }

  /** Converts a bool, an int or a float. */
  public static double toDouble(@Nullable Object value) {
    return value instanceof Double doubleValue ? doubleValue : toExactDouble(toLong(value));
  }

  /**
   * Converts an int of at most {@link #MAX_EXACT_INTEGER} in magnitude. Python compares and divides
   * larger ints without rounding them to floats first, so a double could give another result.
   */
  public static double toExactDouble(long value) {
    Fallback.require(-MAX_EXACT_INTEGER <= value && value <= MAX_EXACT_INTEGER);
    return (double) value;
  }

  /** Rounds {@code value} toward zero. */
  public static long truncateToLong(double value) {
    ErrorClass.VALUE_ERROR.raiseIf(Double.isNaN(value));
    Fallback.require(Math.abs(value) < 0x1p63);
    return (long) value;
  }
}
