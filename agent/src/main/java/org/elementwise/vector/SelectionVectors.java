package org.elementwise.vector;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Builds selection vectors: arrays of the IDs of the rows that an operation applies to. Callers
 * share these arrays, so they must not modify them.
 */
public final class SelectionVectors {
  /** The longest selection that {@link #selectAll} caches, which bounds the cache to 4 MB. */
  private static final int MAX_CACHED_ROW_COUNT = 1 << 14;

  /** Recent results of {@link #selectAll}, indexed by their length modulo the cache's size. */
  private static final AtomicReferenceArray<int @Nullable []> FULL_SELECTIONS =
      new AtomicReferenceArray<>(61);

  private SelectionVectors() {}

  /**
   * Returns the row IDs in [0, {@code rowCount}). Most batches have the same size, and share them.
   */
  public static int[] selectAll(int rowCount) {
    int slot = rowCount % FULL_SELECTIONS.length();
    int[] rowIds = FULL_SELECTIONS.get(slot);
    if (rowIds == null || rowIds.length != rowCount) {
      rowIds = ofRange(0, rowCount);
      if (rowCount <= MAX_CACHED_ROW_COUNT) {
        FULL_SELECTIONS.set(slot, rowIds);
      }
    }
    return rowIds;
  }

  /** Returns a new array of the row IDs in [{@code startRow}, {@code endRow}). */
  public static int[] ofRange(int startRow, int endRow) {
    int[] rowIds = new int[endRow - startRow];
    for (int i = 0; i < rowIds.length; i++) {
      rowIds[i] = startRow + i;
    }
    return rowIds;
  }

  /** Returns the indexes in [0, {@code count}) that satisfy {@code predicate}, ascending. */
  public static int[] selectMatching(int count, IntPredicate predicate) {
    int[] matches = new int[count];
    int matchCount = 0;
    for (int index = 0; index < count; index++) {
      if (predicate.test(index)) {
        matches[matchCount++] = index;
      }
    }
    return matchCount == count ? matches : Arrays.copyOf(matches, matchCount);
  }

  /** Returns how many of the ascending {@code rowIds} are less than {@code endRow}. */
  public static int countRowsBefore(int[] rowIds, int endRow) {
    int searchResult = Arrays.binarySearch(rowIds, endRow);
    return searchResult >= 0 ? searchResult : -searchResult - 1;
  }

  /** Returns {@code rowIds[index]} for each of {@code indexes}, which may repeat, in any order. */
  public static int[] gatherRowIds(int[] rowIds, int[] indexes) {
    int[] gatheredRowIds = new int[indexes.length];
    for (int i = 0; i < gatheredRowIds.length; i++) {
      gatheredRowIds[i] = rowIds[indexes[i]];
    }
    return gatheredRowIds;
  }

  /**
   * Like {@link #gatherRowIds}, but returns {@code selection} itself if all of it is kept.
   *
   * @param indexes indexes into {@code selection}, which must be strictly ascending
   */
  public static int[] narrowSelection(int[] selection, int[] indexes) {
    return indexes.length == selection.length ? selection : gatherRowIds(selection, indexes);
  }
}
