package org.elementwise.compiler.runtime;

import org.elementwise.compiler.types.PyNumbers;
import org.jspecify.annotations.Nullable;

/**
 * The representation of a Python value in the JVM bytecode of a compiled UDF: a pair of a reference
 * and a long.
 *
 * <p>For a bool, int or float, the reference is only a <i>tag</i>: any instance of Boolean, Long or
 * Double. The long holds the value's bits: 0 or 1, the integer, or the IEEE 754 bits of the double.
 * So a number is not boxed, even if its type is known only at run time. For other types, the
 * reference is the value itself, and None is null.
 *
 * <p>{@code OperandEmitter} refers to these members by name, in strings.
 */
public final class TaggedValues {
  // The tags of numbers, each named after its PyType constant.
  public static final Object BOOL = false;
  public static final Object INT = 0L;
  public static final Object FLOAT = 0.0;

  /** The reference that marks a Python local variable as not assigned. */
  public static final Object UNBOUND = new Object();

  private TaggedValues() {}

  /** Returns the bits of {@code value} if it is a boxed number, and otherwise 0. */
  public static long toBits(@Nullable Object value) {
    if (value instanceof Long longValue) {
      return longValue;
    }
    return value instanceof Double doubleValue
        ? toBits(doubleValue.doubleValue())
        : value instanceof Boolean booleanValue && booleanValue ? 1 : 0;
  }

  public static long toBits(double value) {
    return Double.doubleToRawLongBits(value);
  }

  /** Returns the value as one object, which boxes a number. */
  public static @Nullable Object toObject(@Nullable Object reference, long bits) {
    if (reference instanceof Long) {
      return bits;
    } else if (reference instanceof Double) {
      return Double.longBitsToDouble(bits);
    }
    return reference instanceof Boolean ? (Object) (bits != 0) : reference;
  }

  /**
   * Converts a number to a double. Throws if an int may lose precision, so that the Python worker
   * evaluates the row instead.
   */
  public static double toDouble(Object tag, long bits) {
    return tag instanceof Double ? Double.longBitsToDouble(bits) : PyNumbers.toExactDouble(bits);
  }

  public static boolean isIntOrBool(@Nullable Object reference) {
    return reference instanceof Long || reference instanceof Boolean;
  }

  public static boolean isNumber(@Nullable Object reference) {
    return reference instanceof Double || isIntOrBool(reference);
  }
}
