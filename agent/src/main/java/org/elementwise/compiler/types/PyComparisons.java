package org.elementwise.compiler.types;

import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Python's equality, ordering and hashing of boxed values. Numbers, strings, lists, tuples and some
 * {@link PyObject}s are supported. Comparing other types, or NaN, {@linkplain Fallback falls back}
 * to Python. The result for NaN in a collection depends on object identity, which a compiled UDF
 * does not track.
 */
public final class PyComparisons {
  // A list can contain itself, or the same list many times, and a comparison cannot be interrupted.
  // These limits bound the duration of a comparison.
  private static final int MAX_NESTING_DEPTH = 3;
  private static final int MAX_NESTED_SEQUENCE_SIZE = 32;

  private PyComparisons() {}

  /** Evaluates {@code left == right}. */
  public static boolean areEqual(@Nullable Object left, @Nullable Object right) {
    return areEqual(left, right, 0);
  }

  /**
   * Like {@link #areEqual}, for two items of collections: {@link #MAX_NESTED_SEQUENCE_SIZE} applies
   * to {@code left} and {@code right} themselves.
   */
  public static boolean areItemsEqual(@Nullable Object left, @Nullable Object right) {
    return areEqual(left, right, 1);
  }

  /** Orders two values as Python does, with the result convention of a Java comparator. */
  public static int compare(@Nullable Object left, @Nullable Object right) {
    return compare(left, right, 0);
  }

  /**
   * Like {@link #compare}, for two items of collections: {@link #MAX_NESTED_SEQUENCE_SIZE} applies
   * to {@code left} and {@code right} themselves.
   */
  public static int compareItems(@Nullable Object left, @Nullable Object right) {
    return compare(left, right, 1);
  }

  /** Returns the index of the first item that equals {@code target}, or -1 if there is none. */
  public static int indexOf(Iterable<?> items, @Nullable Object target) {
    Iterator<?> iterator = items.iterator();
    for (int index = 0; iterator.hasNext(); index++) {
      if (areItemsEqual(iterator.next(), target)) {
        return index;
      }
    }
    return -1;
  }

  /**
   * Returns the key for {@code value} in a Java hash map. Two such keys are equal if and only if
   * Python treats the values as the same dict key, as it does 1, 1.0 and True. Falls back to Python
   * unless {@code value} is None, a number, a string, a hashable {@link PyObject} or a short tuple
   * of those.
   */
  public static @Nullable Object toHashKey(@Nullable Object value) {
    if (value == null || value instanceof String || value instanceof Long) {
      return value;
    }
    if (value instanceof PyObject object) {
      return object.toHashKey();
    }
    if (value instanceof PyTuple tuple) {
      Fallback.require(tuple.size() <= MAX_NESTED_SEQUENCE_SIZE);
      @Nullable Object[] keys = new Object[tuple.size()];
      for (int index = 0; index < keys.length; index++) {
        Fallback.require(!(tuple.get(index) instanceof PyTuple));
        keys[index] = toHashKey(tuple.get(index));
      }
      return new PyTuple(keys);
    }
    double number = PyNumbers.toDouble(value);
    Fallback.require(!Double.isNaN(number));
    return PyNumbers.isIntegral(number) ? (Object) PyNumbers.truncateToLong(number) : value;
  }

  private static boolean areEqual(@Nullable Object left, @Nullable Object right, int depth) {
    if (left == null || right == null) {
      // A NumPy array compares each of its elements with None.
      Fallback.require(!(left instanceof NumpyArray || right instanceof NumpyArray));
      return left == null && right == null;
    }
    if (left instanceof String && right instanceof String) {
      return left.equals(right);
    }
    if (left instanceof PyObject leftObject && right instanceof PyObject rightObject) {
      // Python asks the right operand if the left cannot decide, so both must be able to compare.
      boolean isEqual = leftObject.isEqualTo(right);
      return rightObject.isEqualTo(left) && isEqual;
    }
    if (left instanceof PyObject || right instanceof PyObject) {
      return left instanceof PyObject object
          ? object.isEqualTo(right)
          : ((PyObject) right).isEqualTo(left);
    }
    if (left instanceof String || right instanceof String) {
      return false;
    }
    if (PyNumbers.isNumber(left) && PyNumbers.isNumber(right)) {
      return compare(left, right, depth) == 0;
    }
    Fallback.require(
        (PyNumbers.isNumber(left) || left instanceof List)
            && (PyNumbers.isNumber(right) || right instanceof List));
    return left instanceof List<?> leftItems
        && right instanceof List<?> rightItems
        && haveSameSequenceType(leftItems, rightItems)
        && leftItems.size() == rightItems.size()
        && countEqualPrefix(leftItems, rightItems, depth) == leftItems.size();
  }

  private static int compare(@Nullable Object left, @Nullable Object right, int depth) {
    if (left instanceof String leftString && right instanceof String rightString) {
      return CodePoints.compare(leftString, rightString);
    }
    if (left instanceof Long leftLong && right instanceof Long rightLong) {
      return leftLong.compareTo(rightLong);
    }
    if (left instanceof List<?> leftItems
        && right instanceof List<?> rightItems
        && haveSameSequenceType(leftItems, rightItems)) {
      int index = countEqualPrefix(leftItems, rightItems, depth);
      return index < leftItems.size() && index < rightItems.size()
          ? compare(leftItems.get(index), rightItems.get(index), depth + 1)
          : leftItems.size() - rightItems.size();
    }
    if (left instanceof PyObject object) {
      return object.compareWith(right);
    } else if (right instanceof PyObject object) {
      return -Integer.signum(object.compareWith(left));
    }
    double leftDouble = PyNumbers.toDouble(left);
    double rightDouble = PyNumbers.toDouble(right);
    Fallback.require(!Double.isNaN(leftDouble) && !Double.isNaN(rightDouble));
    // Double.compare would order -0.0 before 0.0, which are equal in Python.
    return leftDouble < rightDouble ? -1 : leftDouble > rightDouble ? 1 : 0;
  }

  /** Returns the number of leading items that are equal in {@code left} and {@code right}. */
  private static int countEqualPrefix(List<?> left, List<?> right, int depth) {
    Fallback.require(
        depth == 0
            || (depth < MAX_NESTING_DEPTH
                && Math.min(left.size(), right.size()) <= MAX_NESTED_SEQUENCE_SIZE));
    int index = 0;
    while (index < left.size()
        && index < right.size()
        && areEqual(left.get(index), right.get(index), depth + 1)) {
      index++;
    }
    return index;
  }

  /** Returns true if both are tuples or both are lists. */
  private static boolean haveSameSequenceType(List<?> left, List<?> right) {
    return (left instanceof PyTuple) == (right instanceof PyTuple);
  }
}
