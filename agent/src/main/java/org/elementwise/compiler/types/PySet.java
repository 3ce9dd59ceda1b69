package org.elementwise.compiler.types;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Python's {@code set} or {@code frozenset}. Its iteration order differs from CPython's, so no
 * result may depend on that order.
 */
public final class PySet {
  /**
   * Keyed by {@link PyComparisons#toHashKey}. Of equal items, such as 1 and 1.0, the one that was
   * added first is kept.
   */
  private final Map<@Nullable Object, @Nullable Object> itemsByHashKey = new HashMap<>();

  private final boolean isFrozen;

  public PySet(Iterable<?> items, boolean isFrozen) {
    this.isFrozen = isFrozen;
    items.forEach(this::add);
  }

  public boolean isFrozen() {
    return isFrozen;
  }

  public int size() {
    return itemsByHashKey.size();
  }

  /** Adds {@code item} even if the set is frozen, which allows a frozenset to be built. */
  public void add(@Nullable Object item) {
    Fallback.require(size() < Fallback.MAX_ITEM_COUNT);
    Object hashKey = PyComparisons.toHashKey(item);
    if (!itemsByHashKey.containsKey(hashKey)) {
      itemsByHashKey.put(hashKey, item);
    }
  }

  public void remove(@Nullable Object item) {
    itemsByHashKey.remove(PyComparisons.toHashKey(item));
  }

  public boolean contains(@Nullable Object item) {
    return itemsByHashKey.containsKey(PyComparisons.toHashKey(item));
  }

  /**
   * Like {@link #contains}, but {@linkplain Fallback falls back} to Python if the stored item
   * equals {@code item} and has another type, as 1.0 does for 1.
   */
  public boolean containsWithSameType(@Nullable Object item) {
    boolean isPresent = contains(item);
    Fallback.require(
        !isPresent || Objects.equals(itemsByHashKey.get(PyComparisons.toHashKey(item)), item));
    return isPresent;
  }

  public Collection<@Nullable Object> getUnorderedItems() {
    return itemsByHashKey.values();
  }
}
