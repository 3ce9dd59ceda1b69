package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyIterators;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for the methods that remove, insert or reorder the items of a
 * list.
 */
@SuppressWarnings("NonApiType") // ArrayList is a Python list, whereas List also includes tuples.
public final class ListOps {
  private ListOps() {}

  @Intrinsic(value = "list.pop", mutatesReceiver = true)
  public static @Nullable Object pop(ExecutionBudget budget, ArrayList<?> list) {
    return pop(budget, list, -1);
  }

  @Intrinsic(value = "list.pop", mutatesReceiver = true)
  public static @Nullable Object pop(ExecutionBudget budget, ArrayList<?> list, long index) {
    int normalizedIndex = SequenceOps.normalizeIndex(index, list.size());
    budget.chargeCost(list.size() - normalizedIndex);
    return list.remove(normalizedIndex);
  }

  @Intrinsic("list.remove")
  public static void remove(ExecutionBudget budget, ArrayList<?> list, @Nullable Object item) {
    var _ = pop(budget, list, SequenceOps.index(list, item));
  }

  @Intrinsic("list.insert")
  public static void insert(
      ExecutionBudget budget, ArrayList<@Nullable Object> list, long index, @Nullable Object item) {
    Fallback.require(list.size() < Fallback.MAX_ITEM_COUNT);
    budget.chargeCost(list.size());
    list.add(SequenceOps.clampSliceBound(index, list.size(), 0), item);
  }

  /** Empties {@code list}, as Python does while it computes the keys of {@code list.sort}. */
  @Intrinsic(value = "sort with a key", mutatesReceiver = true)
  public static ArrayList<@Nullable Object> takeItems(ArrayList<?> list) {
    ArrayList<@Nullable Object> items = copy(list);
    list.clear();
    return items;
  }

  /**
   * Returns an iterator whose {@code hasNext} throws if the size of {@code list} has ever changed
   * since.
   */
  @Intrinsic("watch list")
  public static Iterator<?> watchList(ArrayList<?> list) {
    List<?> view = list.subList(0, 0);
    return PyIterators.of(view::isEmpty, () -> null);
  }

  /** Completes {@code list.sort}, which raises if a key function has modified {@code list}. */
  @Intrinsic("restore items")
  public static void restoreItems(
      ArrayList<@Nullable Object> list, Iterator<?> modificationCheck, ArrayList<?> items) {
    Fallback.require(modificationCheck.hasNext());
    list.addAll(items);
  }

  /** A type guard for the receiver of {@code extend}, whose argument may be an empty generator. */
  @Intrinsic("require list")
  public static boolean requireList(ArrayList<?> unused) {
    return true;
  }

  @Intrinsic("list.reverse")
  public static void reverse(ArrayList<?> list) {
    Collections.reverse(list);
  }

  @Intrinsic("list.copy")
  public static ArrayList<@Nullable Object> copy(ArrayList<?> list) {
    return new ArrayList<>(list);
  }
}
