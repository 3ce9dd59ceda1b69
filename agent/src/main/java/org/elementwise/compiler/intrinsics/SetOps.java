package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PySet;
import org.elementwise.compiler.types.PyTuple;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code set} and {@code frozenset}. As in Python, the result
 * of a binary operator is frozen if its left operand is.
 */
public final class SetOps {
  private SetOps() {}

  /** Evaluates a set literal. */
  @Intrinsic("set literal")
  public static PySet buildSet(@Nullable Object... items) {
    return new PySet(new PyTuple(items), /* isFrozen= */ false);
  }

  @Intrinsic("set")
  public static PySet set() {
    return buildSet();
  }

  @Intrinsic("set")
  public static PySet set(@Nullable Object iterable) {
    return new PySet(getItems(iterable), /* isFrozen= */ false);
  }

  @Intrinsic("frozenset")
  public static PySet frozenSet(@Nullable Object iterable) {
    return new PySet(getItems(iterable), /* isFrozen= */ true);
  }

  private static Collection<?> getItems(@Nullable Object iterable) {
    return iterable instanceof PySet set ? set.getUnorderedItems() : IterationOps.toList(iterable);
  }

  @Intrinsic("<=")
  public static boolean isSubset(PySet set, PySet superset) {
    return set.getUnorderedItems().stream().allMatch(superset::contains);
  }

  @Intrinsic("set.issubset")
  public static boolean isSubsetOfIterable(PySet set, @Nullable Object iterable) {
    return isSubset(set, set(iterable));
  }

  @Intrinsic(value = "set.isdisjoint")
  public static boolean isDisjoint(PySet set, @Nullable Object iterable) {
    Fallback.require(!(iterable instanceof Iterator)); // Python may stop before the iterator's end.
    return getItems(iterable).stream().noneMatch(set::contains);
  }

  @Intrinsic(value = "set.update")
  public static void update(ExecutionBudget budget, PySet set, @Nullable Object iterable) {
    List<?> items = new ArrayList<>(getItems(iterable));
    budget.chargeCost(ExecutionBudget.ITEM_COST * items.size());
    Fallback.require(!set.isFrozen());
    items.forEach(set::add);
  }

  @Intrinsic("set.discard")
  public static void discard(PySet set, @Nullable Object item) {
    Fallback.require(!set.isFrozen());
    set.remove(item);
  }

  @Intrinsic("in")
  public static boolean contains(PySet set, @Nullable Object item) {
    return set.contains(item);
  }

  @Intrinsic("set.add")
  public static void add(PySet set, @Nullable Object item) {
    Fallback.require(!set.isFrozen());
    set.add(item);
  }

  /**
   * {@link PySet#containsWithSameType} {@linkplain Fallback falls back} to Python if the sets hold
   * equal items of different types, such as 1 and 1.0. Which of the two CPython keeps depends on
   * the sizes of the sets.
   */
  @Intrinsic({"&", "set.intersection"})
  public static PySet intersection(PySet left, PySet right) {
    boolean isLeftSmaller = left.size() < right.size();
    PySet smaller = isLeftSmaller ? left : right;
    PySet larger = isLeftSmaller ? right : left;
    return filterItems(smaller, larger::containsWithSameType, left.isFrozen());
  }

  @Intrinsic({"-", "set.difference"})
  public static PySet difference(PySet left, PySet right) {
    return filterItems(left, item -> !right.contains(item), left.isFrozen());
  }

  @Intrinsic({"|", "set.union"})
  public static PySet union(PySet left, PySet right) {
    PySet result = new PySet(left.getUnorderedItems(), left.isFrozen());
    right.getUnorderedItems().forEach(result::add);
    return result;
  }

  @Intrinsic("set.intersection")
  public static PySet intersectWithItems(PySet set, List<?> items) {
    return intersection(set, set(items));
  }

  @Intrinsic("set.difference")
  public static PySet subtractItems(PySet set, List<?> items) {
    return difference(set, set(items));
  }

  @Intrinsic("set.union")
  public static PySet uniteWithItems(PySet set, List<?> items) {
    return union(set, set(items));
  }

  private static PySet filterItems(
      PySet set, Predicate<@Nullable Object> predicate, boolean isFrozen) {
    return new PySet(set.getUnorderedItems().stream().filter(predicate).toList(), isFrozen);
  }
}
