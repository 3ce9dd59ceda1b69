package org.elementwise.compiler.intrinsics;

import java.util.Iterator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.NumpyArray;
import org.elementwise.compiler.types.NumpyScalar;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyIsoCalendarDate;
import org.elementwise.compiler.types.PyIterators;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyTuple;
import org.elementwise.compiler.types.PyVector;
import org.elementwise.compiler.types.PyView;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code for} loops, {@code range}, {@code reversed}, {@code
 * enumerate} and {@code zip}. {@link PyIterators#of} describes how a compiled UDF calls an
 * iterator.
 */
public final class IterationOps {
  private IterationOps() {}

  /**
   * Iterates over a list or a tuple by index. Like Python's list iterator, it also yields the items
   * that are appended during the iteration, and stays exhausted once it has ended.
   */
  private static final class IndexIterator implements Iterator<@Nullable Object> {
    private final List<?> sequence;
    private final int step;

    /** Negative once the iterator is exhausted. */
    private int nextIndex;

    IndexIterator(List<?> sequence, int startIndex, int step) {
      this.sequence = sequence;
      this.nextIndex = startIndex;
      this.step = step;
    }

    @Override
    public boolean hasNext() {
      nextIndex = nextIndex < sequence.size() ? nextIndex : -1;
      return nextIndex >= 0;
    }

    @Override
    public @Nullable Object next() {
      int index = nextIndex;
      nextIndex += step;
      return sequence.get(index);
    }
  }

  private static final class CharacterIterator implements Iterator<String> {
    private final String string;
    private int offset;

    CharacterIterator(String string) {
      this.string = string;
    }

    @Override
    public boolean hasNext() {
      return offset < string.length();
    }

    @Override
    public String next() {
      int codePoint = string.codePointAt(offset);
      offset += Character.charCount(codePoint);
      return CharacterClassOps.toCharacterString(codePoint);
    }
  }

  private record Range(long start, long size, long step) implements PyView {
    @Override
    public boolean contains(@Nullable Object item) {
      long offset = NumberOps.subtract(PyNumbers.toLong(item), start);
      return offset % step == 0 && offset / step >= 0 && offset / step < size;
    }

    @Override
    public Iterator<@Nullable Object> iterator() {
      long[] nextIndex = {0};
      return PyIterators.of(() -> nextIndex[0] < size, () -> start + step * nextIndex[0]++);
    }
  }

  /**
   * {@linkplain Fallback Falls back} to Python for a set, whose iteration order in CPython is not
   * reproduced.
   */
  @Intrinsic("iter")
  public static Iterator<?> iter(@Nullable Object iterable) {
    return switch (iterable) {
      case String string -> new CharacterIterator(string);
      case List<?> list -> new IndexIterator(list, 0, 1);
      case Iterator<?> iterator -> iterator;
      case PyView view -> view.iterator();
      case PyDict dict -> dict.keys().iterator();
      case PyIsoCalendarDate date -> date.toTuple().iterator();
      case PyVector vector ->
          IntStream.range(0, vector.size())
              .mapToObj(index -> new NumpyScalar(vector.getElement(index)))
              .iterator();
      case NumpyArray array -> array.streamElements().mapToObj(NumpyScalar::new).iterator();
      case null, default -> throw Fallback.getException();
    };
  }

  /**
   * Returns {@code iterable} itself if it is a list or a tuple. Otherwise collects its items, and
   * falls back to Python beyond {@link Fallback#MAX_ITEM_COUNT}. That limit bounds the loops inside
   * intrinsics; the {@code ExecutionBudget} of a UDF call counts only the iterations of the UDF's
   * own loops.
   */
  static List<?> toList(@Nullable Object iterable) {
    return iterable instanceof List<?> list ? list : SequenceOps.list(iterable);
  }

  @Intrinsic("has next")
  public static boolean hasNext(Iterator<?> iterator) {
    return iterator.hasNext();
  }

  @Intrinsic("next")
  public static @Nullable Object next(Iterator<?> iterator) {
    return iterator.next();
  }

  @Intrinsic("range")
  public static PyView range(long stop) {
    return range(0, stop, 1);
  }

  @Intrinsic("range")
  public static PyView range(long start, long stop) {
    return range(start, stop, 1);
  }

  @Intrinsic("range")
  public static PyView range(long start, long stop, long step) {
    Fallback.require(step != 0);
    // This is ceil((stop - start) / step).
    long size = NumberOps.negate(NumberOps.floorDivide(NumberOps.subtract(start, stop), step));
    return new Range(start, Math.max(0, size), step);
  }

  @Intrinsic("reversed")
  public static Iterator<?> reversed(@Nullable Object iterable) {
    Object sequence = iterable instanceof Range ? toList(iterable) : iterable;
    if (sequence instanceof String string) {
      return new CharacterIterator(new StringBuilder(string).reverse().toString());
    } else if (sequence instanceof List<?> list) {
      return new IndexIterator(list, list.size() - 1, -1);
    }
    throw Fallback.getException();
  }

  @Intrinsic("enumerate")
  public static Iterator<?> enumerate(@Nullable Object iterable) {
    return enumerate(iterable, 0);
  }

  @Intrinsic(value = "enumerate", keywords = "start")
  public static Iterator<?> enumerate(@Nullable Object iterable, long start) {
    Iterator<?> iterator = iter(iterable);
    long[] nextIndex = {0};
    return PyIterators.of(
        iterator::hasNext,
        () -> new PyTuple(NumberOps.add(start, nextIndex[0]++), iterator.next()));
  }

  @Intrinsic("zip")
  public static Iterator<?> zip(@Nullable Object... iterables) {
    Iterator<?>[] iterators =
        Stream.of(iterables).map(IterationOps::iter).toArray(Iterator<?>[]::new);
    PyTuple[] nextTuple = new PyTuple[1];
    BooleanSupplier tryAdvance =
        () -> {
          @Nullable Object[] items = new Object[iterators.length];
          for (int index = 0; index < iterators.length; index++) {
            if (!iterators[index].hasNext()) {
              return false;
            }
            items[index] = iterators[index].next();
          }
          nextTuple[0] = new PyTuple(items);
          return iterators.length > 0;
        };
    return PyIterators.of(tryAdvance, () -> nextTuple[0]);
  }
}
