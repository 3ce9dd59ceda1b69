package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntConsumer;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.NumpyArray;
import org.elementwise.compiler.types.PyBytes;
import org.elementwise.compiler.types.PyComparisons;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyRow;
import org.elementwise.compiler.types.PySet;
import org.elementwise.compiler.types.PyTuple;
import org.elementwise.compiler.types.PyVector;
import org.elementwise.compiler.types.PyView;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code len}, indexing and slicing, and for {@code list} and
 * {@code tuple}.
 */
@SuppressWarnings("NonApiType") // ArrayList is a Python list, whereas List also includes tuples.
public final class SequenceOps {
  private static final int DEFAULT_LIST_CAPACITY = 10;

  private SequenceOps() {}

  @Intrinsic("len")
  public static long len(@Nullable Object value) {
    return switch (value) {
      case String string -> CodePoints.getLength(string);
      case ArrayList<?> list -> list.size();
      case PyTuple tuple -> tuple.size();
      case PyDict dict -> dict.size();
      case PySet set -> set.size();
      case PyView view -> view.size();
      case PyBytes bytes -> bytes.data().length;
      case PyVector vector -> vector.size();
      case NumpyArray array -> array.size();
      case null, default -> throw Fallback.getException();
    };
  }

  @Intrinsic("[]")
  public static String getItem(String string, long index) {
    int offset = CodePoints.toOffset(string, normalizeIndex(index, CodePoints.getLength(string)));
    return CharacterClassOps.toCharacterString(string.codePointAt(offset));
  }

  @Intrinsic("[]")
  public static @Nullable Object getItem(List<?> sequence, long index) {
    return sequence.get(normalizeIndex(index, sequence.size()));
  }

  @Intrinsic("[]=")
  public static void setItem(ArrayList<@Nullable Object> list, long index, @Nullable Object item) {
    list.set(normalizeIndex(index, list.size()), item);
  }

  /** Resolves a negative {@code index} from the end. Raises IndexError if it is out of range. */
  static int normalizeIndex(long index, int size) {
    ErrorClass.INDEX_ERROR.raiseIf(index < -size || index >= size);
    return (int) (index < 0 ? index + size : index);
  }

  /** Evaluates {@code string[start:stop:step]}. An omitted operand is null. */
  @Intrinsic("[:]")
  public static String slice(
      String string, @Nullable Object start, @Nullable Object stop, @Nullable Object step) {
    int length = CodePoints.getLength(string);
    if (step == null) {
      int startIndex = resolveSliceBound(start, 0, length, 0);
      int stopIndex = resolveSliceBound(stop, length, length, 0);
      return length == string.length()
          ? string.substring(startIndex, Math.max(startIndex, stopIndex))
          : string.substring(
              CodePoints.toOffset(string, startIndex),
              CodePoints.toOffset(string, Math.max(startIndex, stopIndex)));
    }
    if (start == null && stop == null && step.equals(-1L)) {
      return new StringBuilder(string).reverse().toString();
    }
    StringBuilder builder = new StringBuilder();
    forEachSliceIndex(length, start, stop, step, index -> builder.append(getItem(string, index)));
    return builder.toString();
  }

  /** Evaluates {@code sequence[start:stop:step]}. An omitted operand is null. */
  @Intrinsic("[:]")
  public static List<?> slice(
      List<?> sequence, @Nullable Object start, @Nullable Object stop, @Nullable Object step) {
    ArrayList<@Nullable Object> items = new ArrayList<>();
    forEachSliceIndex(sequence.size(), start, stop, step, index -> items.add(sequence.get(index)));
    return sequence instanceof PyTuple ? new PyTuple(items.toArray()) : items;
  }

  private static void forEachSliceIndex(
      int size,
      @Nullable Object start,
      @Nullable Object stop,
      @Nullable Object step,
      IntConsumer action) {
    int stride = step == null ? 1 : Math.toIntExact(PyNumbers.toLong(step));
    Fallback.require(stride != 0);
    int minBound = stride > 0 ? 0 : -1;
    int startIndex = resolveSliceBound(start, stride > 0 ? 0 : size - 1, size, minBound);
    int stopIndex = resolveSliceBound(stop, stride > 0 ? size : -1, size, minBound);
    for (long index = startIndex;
        stride > 0 ? index < stopIndex : index > stopIndex;
        index += stride) {
      action.accept((int) index);
    }
  }

  static int resolveSliceBound(@Nullable Object bound, int defaultIndex, int size, int minBound) {
    return bound == null ? defaultIndex : clampSliceBound(PyNumbers.toLong(bound), size, minBound);
  }

  /**
   * Resolves a negative {@code bound} from the end, and clamps it to [minBound, size + minBound].
   *
   * @param minBound 0 for a slice with a positive step, and -1 for one with a negative step
   */
  static int clampSliceBound(long bound, int size, int minBound) {
    return (int) (bound < 0 ? Math.max(bound + size, minBound) : Math.min(bound, size + minBound));
  }

  /** Evaluates a list literal. */
  @Intrinsic("list literal")
  public static ArrayList<@Nullable Object> buildList(@Nullable Object... items) {
    return new ArrayList<>(Arrays.asList(items));
  }

  /** Evaluates a tuple literal. */
  @Intrinsic("tuple literal")
  public static PyTuple buildTuple(@Nullable Object... items) {
    return new PyTuple(items);
  }

  @Intrinsic("list")
  public static ArrayList<@Nullable Object> list() {
    return new ArrayList<>();
  }

  @Intrinsic("list")
  public static ArrayList<@Nullable Object> list(@Nullable Object iterable) {
    if (iterable instanceof ArrayList<?> list) {
      return new ArrayList<>(list);
    }
    int capacity =
        iterable instanceof String string
            ? Math.min(string.length(), Fallback.MAX_ITEM_COUNT)
            : DEFAULT_LIST_CAPACITY;
    ArrayList<@Nullable Object> result = new ArrayList<>(capacity);
    for (Iterator<?> iterator = IterationOps.iter(iterable); iterator.hasNext(); ) {
      append(result, iterator.next());
    }
    return result;
  }

  @Intrinsic("tuple")
  public static PyTuple tuple(@Nullable Object iterable) {
    return new PyTuple(IterationOps.toList(iterable).toArray());
  }

  /** Returns the values for an assignment such as {@code a, b = iterable}. */
  @Intrinsic("unpack")
  public static PyTuple unpack(@Nullable Object iterable, long targetCount) {
    PyTuple items = iterable instanceof PyTuple tuple ? tuple : tuple(iterable);
    // Python would stop reading a longer iterator, which a handler could then observe.
    Fallback.require(items.size() == targetCount || !(iterable instanceof Iterator));
    ErrorClass.VALUE_ERROR.raiseIf(items.size() != targetCount);
    return items;
  }

  /** Adds a generator's item to those of an assignment to {@code targetCount} targets. */
  @Intrinsic("append unpacked item")
  public static void appendUnpackedItem(
      ArrayList<@Nullable Object> items, @Nullable Object item, long targetCount) {
    ErrorClass.VALUE_ERROR.raiseIf(items.size() == targetCount);
    items.add(item);
  }

  /** Returns the values for an assignment such as {@code first, *others, last = iterable}. */
  @Intrinsic(value = "unpack with star")
  public static PyTuple unpackWithStar(
      ExecutionBudget budget, @Nullable Object iterable, long leadingCount, long trailingCount) {
    ArrayList<@Nullable Object> items = list(iterable);
    budget.chargeCost(ExecutionBudget.ITEM_COST * items.size());
    ErrorClass.VALUE_ERROR.raiseIf(items.size() < leadingCount + trailingCount);
    List<@Nullable Object> starredItems =
        items.subList((int) leadingCount, items.size() - (int) trailingCount);
    ArrayList<@Nullable Object> starredList = new ArrayList<>(starredItems);
    starredItems.clear();
    items.add((int) leadingCount, starredList);
    return new PyTuple(items.toArray());
  }

  @Intrinsic("+")
  public static ArrayList<@Nullable Object> concatenate(ArrayList<?> left, ArrayList<?> right) {
    return extendInPlace(list(left), right);
  }

  @Intrinsic({"+", "+="})
  public static PyTuple concatenate(PyTuple left, PyTuple right) {
    return tuple(extendInPlace(list(left), right));
  }

  @Intrinsic("*")
  public static ArrayList<@Nullable Object> repeat(ArrayList<?> list, long repeatCount) {
    Fallback.require(repeatCount < Fallback.MAX_ITEM_COUNT);
    ArrayList<@Nullable Object> result = new ArrayList<>();
    for (long i = 0; i < repeatCount; i++) {
      extend(result, list);
    }
    return result;
  }

  /** Falls back to Python for a Row, in which {@code in} searches the field names. */
  @Intrinsic("in")
  public static boolean contains(List<?> sequence, @Nullable Object item) {
    Fallback.require(!(sequence instanceof PyRow));
    return PyComparisons.indexOf(sequence, item) >= 0;
  }

  @Intrinsic("list.index")
  public static long index(List<?> sequence, @Nullable Object item) {
    int index = PyComparisons.indexOf(sequence, item);
    ErrorClass.VALUE_ERROR.raiseIf(index < 0);
    return index;
  }

  @Intrinsic("list.count")
  public static long count(List<?> sequence, @Nullable Object target) {
    return sequence.stream().filter(item -> PyComparisons.areItemsEqual(item, target)).count();
  }

  @Intrinsic("list.append")
  public static void append(ArrayList<@Nullable Object> list, @Nullable Object item) {
    Fallback.require(list.size() < Fallback.MAX_ITEM_COUNT);
    list.add(item);
  }

  /**
   * Falls back to Python if {@code iterable} is an iterator. That iterator may be reading {@code
   * list} itself, and in Python would then also yield the appended items.
   */
  @Intrinsic(value = "list.extend", copiedOperandIndex = 1)
  public static void extend(ArrayList<@Nullable Object> list, @Nullable Object iterable) {
    Fallback.require(!(iterable instanceof Iterator));
    list.addAll(IterationOps.toList(iterable));
    Fallback.require(list.size() <= Fallback.MAX_ITEM_COUNT);
  }

  @Intrinsic("+=")
  public static ArrayList<@Nullable Object> extendInPlace(
      ArrayList<@Nullable Object> list, @Nullable Object iterable) {
    extend(list, iterable);
    return list;
  }
}
