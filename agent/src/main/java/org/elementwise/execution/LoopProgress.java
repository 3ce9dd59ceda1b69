package org.elementwise.execution;

import java.io.Serializable;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The saved state from which a higher-order function resumes a partly processed array or map, after
 * its row was left for a later batch (see {@link Deferral}).
 */
final class LoopProgress implements Serializable {
  private static final long serialVersionUID = 1;

  private record SavedRange(IntermediateResults.Snapshot snapshot, int length)
      implements Serializable {}

  /** The number of leading elements that {@link #functionState} includes. */
  int consumedCount;

  /**
   * An accumulator, a partly built result, or the interim result of {@code exists} or {@code
   * forall}.
   */
  @Nullable Object functionState;

  /**
   * The {@link IntermediateResults} of an aggregate's merge or finish function, if its evaluation
   * was left for a later batch (see {@link Deferral}).
   */
  IntermediateResults.@Nullable Snapshot interruptedLambdaResults;

  /**
   * The intermediate results of the elements after the first {@link #consumedCount}, keyed by the
   * first element index of each range.
   */
  private final TreeMap<Integer, SavedRange> savedRanges = new TreeMap<>();

  void saveElements(int firstIndex, int elementCount, IntermediateResults.Snapshot snapshot) {
    savedRanges.put(firstIndex, new SavedRange(snapshot, elementCount));
  }

  /**
   * Moves the saved results of {@code elementCount} elements, starting at {@code firstIndex}, to
   * the rows of {@code batch} from {@code startRow} on.
   */
  void restoreElements(int firstIndex, int elementCount, ScopeBatch batch, int startRow) {
    int endIndex = firstIndex + elementCount;
    for (Integer rangeStartIndex;
        (rangeStartIndex = savedRanges.ceilingKey(firstIndex)) != null
            && rangeStartIndex < endIndex; ) {
      SavedRange range = Objects.requireNonNull(savedRanges.remove(rangeStartIndex));
      int restoredCount = Math.min(range.length(), endIndex - rangeStartIndex);
      batch.results.restoreRows(
          startRow + rangeStartIndex - firstIndex, range.snapshot(), restoredCount);
      if (restoredCount < range.length()) {
        saveElements(
            endIndex, range.length() - restoredCount, range.snapshot().skipRows(restoredCount));
      }
    }
  }
}
