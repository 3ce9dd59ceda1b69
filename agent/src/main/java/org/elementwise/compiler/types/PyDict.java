package org.elementwise.compiler.types;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Python's {@code dict}. */
public final class PyDict {
  private static final class Entry {
    /** Of equal keys, such as 1 and 1.0, the one that was inserted first. */
    final @Nullable Object key;

    @Nullable Object value;

    Entry(@Nullable Object key) {
      this.key = key;
    }
  }

  /** Keyed by {@link PyComparisons#toHashKey}. */
  private final Map<@Nullable Object, Entry> entries = new LinkedHashMap<>();

  private int removalCount;

  /** See {@link #deferReordering}. It is null once {@link #entries} has Python's order. */
  private @Nullable Supplier<int[]> computeOrder;

  /**
   * Reorders the entries as soon as their order can matter. Most UDFs only look up keys.
   *
   * @param computeOrder returns the current index of each entry, in the new order
   */
  public void deferReordering(Supplier<int[]> computeOrder) {
    this.computeOrder = computeOrder;
  }

  private Map<@Nullable Object, Entry> getOrderedEntries() {
    if (computeOrder != null) {
      int[] order = computeOrder.get();
      Fallback.require(order.length == entries.size());
      List<Entry> unorderedEntries = new ArrayList<>(entries.values());
      entries.clear();
      for (int index : order) {
        Entry entry = unorderedEntries.get(index);
        entries.put(PyComparisons.toHashKey(entry.key), entry);
      }
      computeOrder = null;
    }
    return entries;
  }

  public int size() {
    return entries.size();
  }

  public void put(@Nullable Object key, @Nullable Object value) {
    Fallback.require(size() < Fallback.MAX_ITEM_COUNT);
    getOrderedEntries().computeIfAbsent(PyComparisons.toHashKey(key), _ -> new Entry(key)).value =
        value;
  }

  public @Nullable Object getOrDefault(@Nullable Object key, @Nullable Object defaultValue) {
    Entry entry = entries.get(PyComparisons.toHashKey(key));
    return entry == null ? defaultValue : entry.value;
  }

  public void remove(@Nullable Object key) {
    removalCount += getOrderedEntries().remove(PyComparisons.toHashKey(key)) == null ? 0 : 1;
  }

  public boolean containsKey(@Nullable Object key) {
    return entries.containsKey(PyComparisons.toHashKey(key));
  }

  /** Returns a dict with the same keys, and {@code copyValue} applied to each value. */
  public PyDict copy(UnaryOperator<@Nullable Object> copyValue) {
    PyDict copy = new PyDict();
    getOrderedEntries()
        .values()
        .forEach(entry -> copy.put(entry.key, copyValue.apply(entry.value)));
    return copy;
  }

  public PyView keys() {
    return createView(entry -> entry.key, this::containsKey);
  }

  public PyView values() {
    return createView(entry -> entry.value, value -> PyComparisons.indexOf(values(), value) >= 0);
  }

  /** Returns a view of the (key, value) tuples. A membership test on it falls back to Python. */
  public PyView items() {
    return createView(
        entry -> new PyTuple(entry.key, entry.value),
        _ -> {
          throw Fallback.getException();
        });
  }

  private PyView createView(
      Function<Entry, @Nullable Object> toItem, Predicate<@Nullable Object> containsItem) {
    return new PyView() {
      @Override
      public long size() {
        return entries.size();
      }

      @Override
      public boolean contains(@Nullable Object item) {
        return containsItem.test(item);
      }

      @Override
      public Iterator<@Nullable Object> iterator() {
        Iterator<Entry> entryIterator = getOrderedEntries().values().iterator();
        int initialSize = entries.size();
        int initialRemovalCount = removalCount;
        boolean[] isExhausted = {false};
        return PyIterators.of(
            () -> {
              // Python raises RuntimeError if the size changes before the iterator is exhausted.
              Fallback.require(
                  isExhausted[0]
                      || (entries.size() == initialSize && removalCount == initialRemovalCount));
              isExhausted[0] = isExhausted[0] || !entryIterator.hasNext();
              return !isExhausted[0];
            },
            () -> toItem.apply(entryIterator.next()));
      }
    };
  }
}
