package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyComparisons;
import org.elementwise.compiler.types.PyDecimal;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PySet;
import org.elementwise.compiler.types.PyTuple;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} that reduce or sort an iterable: {@code min}, {@code max},
 * {@code sum}, {@code any}, {@code all}, {@code sorted} and {@code list.sort}.
 *
 * <p>For a call with {@code key=}, the compiler inlines the key function in a loop, and passes the
 * items and their keys as two parallel lists to a "by key" intrinsic.
 */
@SuppressWarnings("NonApiType") // ArrayList is a Python list, whereas List also includes tuples.
public final class ReductionBuiltins {
  // The sign of compare(item, best) for which item becomes the new minimum or maximum.
  private static final int MIN_SIGN = -1;
  private static final int MAX_SIGN = 1;

  private ReductionBuiltins() {}

  @Intrinsic("min")
  public static long min(long left, long right) {
    return Math.min(left, right);
  }

  /** Unlike {@link Math#min}, returns {@code left} if either is NaN, or for 0.0 and -0.0. */
  @Intrinsic("min")
  public static double min(double left, double right) {
    return right < left ? right : left;
  }

  @Intrinsic("min")
  public static @Nullable Object min(@Nullable Object... arguments) {
    return findExtremum(getCandidates(arguments), MIN_SIGN);
  }

  @Intrinsic(
      value = "min",
      keywords = {"*", "default"})
  public static @Nullable Object minOrDefault(
      @Nullable Object iterable, @Nullable Object defaultValue) {
    List<?> items = toListIgnoringSetOrder(iterable);
    return items.isEmpty() ? defaultValue : findExtremum(items, MIN_SIGN);
  }

  @Intrinsic("min by key")
  public static @Nullable Object minByKey(List<?> items, List<?> keys) {
    return items.get(findExtremumIndex(keys, MIN_SIGN));
  }

  @Intrinsic("max")
  public static long max(long left, long right) {
    return Math.max(left, right);
  }

  /** Unlike {@link Math#max}, returns {@code left} if either is NaN, or for 0.0 and -0.0. */
  @Intrinsic("max")
  public static double max(double left, double right) {
    return right > left ? right : left;
  }

  @Intrinsic("max")
  public static @Nullable Object max(@Nullable Object... arguments) {
    return findExtremum(getCandidates(arguments), MAX_SIGN);
  }

  @Intrinsic(
      value = "max",
      keywords = {"*", "default"})
  public static @Nullable Object maxOrDefault(
      @Nullable Object iterable, @Nullable Object defaultValue) {
    List<?> items = toListIgnoringSetOrder(iterable);
    return items.isEmpty() ? defaultValue : findExtremum(items, MAX_SIGN);
  }

  @Intrinsic("max by key")
  public static @Nullable Object maxByKey(List<?> items, List<?> keys) {
    return items.get(findExtremumIndex(keys, MAX_SIGN));
  }

  /** Returns the items of a single iterable argument, or else the arguments themselves. */
  private static List<?> getCandidates(@Nullable Object[] arguments) {
    Fallback.require(arguments.length > 0);
    return arguments.length == 1 ? toListIgnoringSetOrder(arguments[0]) : new PyTuple(arguments);
  }

  private static @Nullable Object findExtremum(List<?> items, int sign) {
    return items.get(findExtremumIndex(items, sign));
  }

  /** Returns the index of the first minimum or maximum, as {@code sign} selects. */
  private static int findExtremumIndex(List<?> items, int sign) {
    ErrorClass.VALUE_ERROR.raiseIf(items.isEmpty());
    int bestIndex = 0;
    for (int index = 1; index < items.size(); index++) {
      Object item = items.get(index);
      // Python compares each item as a generator yields it, but here all items were collected
      // first, and the generator may have mutated one since. So an item that is a sequence must be
      // immutable, which toHashKey checks by throwing for an unhashable value.
      Fallback.require(!(item instanceof List) || PyComparisons.toHashKey(item) != null);
      int comparison = PyComparisons.compareItems(item, items.get(bestIndex));
      bestIndex = Integer.signum(comparison) == sign ? index : bestIndex;
    }
    return bestIndex;
  }

  @Intrinsic("sorted by key")
  public static ArrayList<@Nullable Object> sortedByKey(List<?> items, List<?> keys) {
    return sortedByKey(items, keys, false);
  }

  @Intrinsic(
      value = "sorted by key",
      keywords = {"*", "reverse"})
  public static ArrayList<@Nullable Object> sortedByKey(
      List<?> items, List<?> keys, boolean isReversed) {
    return IntStream.range(0, items.size())
        .boxed()
        .sorted(Comparator.comparing(keys::get, createComparator(keys, isReversed)))
        .<@Nullable Object>map(items::get)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  @Intrinsic("sorted")
  public static ArrayList<@Nullable Object> sorted(@Nullable Object iterable) {
    return sorted(iterable, false);
  }

  @Intrinsic(
      value = "sorted",
      keywords = {"*", "reverse"})
  public static ArrayList<@Nullable Object> sorted(@Nullable Object iterable, boolean isReversed) {
    ArrayList<@Nullable Object> result = new ArrayList<>(toListIgnoringSetOrder(iterable));
    sort(result, isReversed);
    return result;
  }

  @Intrinsic("list.sort")
  public static void sort(ArrayList<@Nullable Object> list) {
    sort(list, false);
  }

  @Intrinsic(
      value = "list.sort",
      keywords = {"*", "reverse"})
  public static void sort(ArrayList<@Nullable Object> list, boolean isReversed) {
    list.sort(createComparator(list, isReversed));
  }

  private static Comparator<@Nullable Object> createComparator(List<?> items, boolean isReversed) {
    requireComparableTuples(items);
    return isReversed
        ? (first, second) -> PyComparisons.compareItems(second, first)
        : PyComparisons::compareItems;
  }

  /**
   * {@linkplain Fallback Falls back} to Python unless the sequences among {@code items} are tuples
   * of one size without nested collections, any two of which can be ordered. Java's sort compares
   * other pairs than CPython's does, so it could otherwise miss a pair for which Python raises
   * TypeError.
   */
  private static void requireComparableTuples(Collection<?> items) {
    PyTuple firstTuple = null;
    for (Object item : items) {
      if (item instanceof List<?> fields) {
        Fallback.require(
            item instanceof PyTuple && (firstTuple == null || firstTuple.size() == fields.size()));
        // toHashKey and compareItems are called only because they throw for unsupported values.
        PyComparisons.toHashKey(item);
        firstTuple = firstTuple == null ? (PyTuple) item : firstTuple;
        for (int index = 0; index < fields.size(); index++) {
          PyComparisons.compareItems(fields.get(index), firstTuple.get(index));
        }
      }
    }
  }

  /**
   * Like {@link IterationOps#toList}, but also accepts a set. No two items of a set are equal, so
   * its iteration order cannot affect a minimum, a maximum or a sorted list.
   */
  private static List<?> toListIgnoringSetOrder(@Nullable Object iterable) {
    if (iterable instanceof PySet set) {
      requireComparableTuples(set.getUnorderedItems());
      return new ArrayList<>(set.getUnorderedItems());
    }
    return IterationOps.toList(iterable);
  }

  @Intrinsic("any")
  public static boolean any(@Nullable Object iterable) {
    return containsTruthValue(iterable, true);
  }

  @Intrinsic("all")
  public static boolean all(@Nullable Object iterable) {
    return !containsTruthValue(iterable, false);
  }

  private static boolean containsTruthValue(@Nullable Object iterable, boolean truthValue) {
    Iterator<?> iterator = IterationOps.iter(iterable);
    for (int itemCount = 0; iterator.hasNext(); itemCount++) {
      Fallback.require(itemCount < Fallback.MAX_ITEM_COUNT);
      if (ComparisonOps.isTruthy(iterator.next()) == truthValue) {
        return true;
      }
    }
    return false;
  }

  /** Python's {@code sum} before 3.12. */
  @Intrinsic("sum")
  public static Object sum(@Nullable Object iterable) {
    return sumItems(IterationOps.toList(iterable), /* isCompensated= */ false);
  }

  /** Python's {@code sum} since 3.12, which uses Neumaier's compensated summation for floats. */
  @Intrinsic("compensated sum")
  public static Object compensatedSum(@Nullable Object iterable) {
    return sumItems(IterationOps.toList(iterable), /* isCompensated= */ true);
  }

  /** Adds the leading ints exactly, and continues in floating point from the first float. */
  private static Object sumItems(List<?> items, boolean isCompensated) {
    if (!items.isEmpty() && items.get(0) instanceof PyDecimal) {
      return DecimalOps.sum(items);
    }
    long integerSum = 0;
    int index = 0;
    for (; index < items.size() && !(items.get(index) instanceof Double); index++) {
      integerSum = NumberOps.add(integerSum, PyNumbers.toLong(items.get(index)));
    }
    if (index == items.size()) {
      return integerSum;
    }
    double sum = PyNumbers.toExactDouble(integerSum) + PyNumbers.toDouble(items.get(index++));
    double compensation = 0;
    for (; index < items.size(); index++) {
      // The Python versions that compensate differ in how they add an int that follows a float.
      Fallback.require(!isCompensated || items.get(index) instanceof Double);
      double item = PyNumbers.toDouble(items.get(index));
      double nextSum = sum + item;
      compensation +=
          Math.abs(sum) >= Math.abs(item) ? (sum - nextSum) + item : (item - nextSum) + sum;
      sum = nextSum;
    }
    return isCompensated && compensation != 0 && Double.isFinite(compensation)
        ? sum + compensation
        : sum;
  }
}
