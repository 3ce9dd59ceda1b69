package org.elementwise.compiler.intrinsics;

import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyBytes;
import org.elementwise.compiler.types.PyComparisons;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyObject;
import org.elementwise.compiler.types.PySet;
import org.elementwise.compiler.types.PyType;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for comparisons, identity tests and truth values. The
 * compiler's frontend, which translates Python bytecode to IR, swaps the operands of {@code >} and
 * {@code >=}, and emits {@code !=} as a negated {@code ==}, so those three operators have no
 * intrinsic.
 */
public final class ComparisonOps {
  private ComparisonOps() {}

  @Intrinsic(value = "==", widensOperands = true)
  public static boolean areEqual(long left, long right) {
    return left == right;
  }

  @Intrinsic(value = "==", widensOperands = true)
  public static boolean areEqual(double left, double right) {
    return left == right;
  }

  @Intrinsic("==")
  public static boolean areEqual(String left, String right) {
    return left.equals(right);
  }

  @Intrinsic("==")
  public static boolean areEqual(@Nullable Object left, @Nullable Object right) {
    return PyComparisons.areEqual(left, right);
  }

  @Intrinsic(value = "<", widensOperands = true)
  public static boolean isLess(long left, long right) {
    return left < right;
  }

  @Intrinsic(value = "<", widensOperands = true)
  public static boolean isLess(double left, double right) {
    return left < right;
  }

  @Intrinsic("<")
  public static boolean isLess(@Nullable Object left, @Nullable Object right) {
    return PyComparisons.compare(left, right) < 0;
  }

  @Intrinsic(value = "<=", widensOperands = true)
  public static boolean isLessOrEqual(long left, long right) {
    return left <= right;
  }

  @Intrinsic(value = "<=", widensOperands = true)
  public static boolean isLessOrEqual(double left, double right) {
    return left <= right;
  }

  @Intrinsic("<=")
  public static boolean isLessOrEqual(@Nullable Object left, @Nullable Object right) {
    return PyComparisons.compare(left, right) <= 0;
  }

  /** Evaluates {@code value is True} or {@code value is False}. */
  @Intrinsic("is")
  public static boolean isSameBool(@Nullable Object value, boolean expected) {
    return value instanceof Boolean actual && actual == expected;
  }

  // The overloads for primitives avoid boxing a number in order to test it.
  @Intrinsic(value = "is None", widensOperands = true)
  public static boolean isNone(long unused) {
    return false;
  }

  @Intrinsic("is None")
  public static boolean isNone(double unused) {
    return false;
  }

  @Intrinsic("is None")
  public static boolean isNone(@Nullable Object value) {
    return value == null;
  }

  @Intrinsic("not")
  public static boolean not(boolean value) {
    return !value;
  }

  @Intrinsic(value = "bool", widensOperands = true)
  public static boolean isTruthy(long value) {
    return value != 0;
  }

  @Intrinsic("bool")
  public static boolean isTruthy(double value) {
    return value != 0;
  }

  @Intrinsic("bool")
  public static boolean isTruthy(@Nullable Object value) {
    return switch (value) {
      case null -> false;
      case String string -> !string.isEmpty();
      case Double doubleValue -> doubleValue != 0;
      case PyObject object -> object.isTruthy();
      default ->
          (PyNumbers.isNumber(value) ? PyNumbers.toLong(value) : SequenceOps.len(value)) != 0;
    };
  }

  /**
   * Returns the name of the type of {@code value}, to which the frontend reduces {@code isinstance}
   * and {@code type(value) is ...}. The name matches Python's only for some types, and the frontend
   * rejects a test for any other type.
   */
  @Intrinsic("type")
  public static String getTypeName(@Nullable Object value) {
    PyType type = PyType.of(value);
    // These may be subclasses of other types, or have one of several classes.
    Fallback.require(
        type != PyType.ENUM_MEMBER
            && type != PyType.NUMPY_SCALAR
            && type != PyType.ISO_CALENDAR_DATE
            && type != PyType.ERROR);
    if (value instanceof PySet set && set.isFrozen()) {
      return "frozenset";
    }
    return value instanceof PyBytes bytes && bytes.isBytearray() ? "bytearray" : type.pythonName;
  }
}
