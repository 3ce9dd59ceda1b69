package org.elementwise.execution;

import java.util.ArrayList;
import java.util.List;

/**
 * A stable bottom-up merge sort of many arrays in lock-step: all merges of one run length, in all
 * arrays, submit their next comparison as one batch. The number of batches, and so of round trips
 * to Python, depends on the longest array and not on the number of arrays.
 *
 * <p>Each array is a <i>segment</i>: a range of the rows of an {@link ElementChunk}, which has one
 * row per element.
 */
final class BatchedMergeSort {
  /** The result of a comparison that threw. It aborts the sort of that segment only. */
  static final int COMPARISON_FAILED = Integer.MIN_VALUE;

  interface BatchComparator {
    /**
     * Returns the sign of {@code compare(leftRows[i], rightRows[i])} for each {@code i}, or {@link
     * #COMPARISON_FAILED}. Both rows belong to the segment {@code segmentIndexes[i]}.
     */
    int[] comparePairs(int[] segmentIndexes, int[] leftRows, int[] rightRows);
  }

  /**
   * A merge in progress, of the sorted ranges [lowerIndex, middleIndex) and [upperIndex, endIndex).
   */
  private static final class Merge {
    final int segmentIndex;
    final int middleIndex;
    final int endIndex;
    int lowerIndex;
    int upperIndex;

    Merge(int segmentIndex, int startIndex, int middleIndex, int endIndex) {
      this.segmentIndex = segmentIndex;
      this.lowerIndex = startIndex;
      this.upperIndex = middleIndex;
      this.middleIndex = middleIndex;
      this.endIndex = endIndex;
    }

    /**
     * Copies the head of one range to {@code target}. If that range is then empty, also copies the
     * rest of the other range. Returns true if the merge needs another comparison.
     */
    boolean copyNextRow(boolean isUpperSmaller, int[] source, int[] target) {
      int targetIndex = lowerIndex + upperIndex - middleIndex;
      target[targetIndex++] = source[isUpperSmaller ? upperIndex++ : lowerIndex++];
      if (lowerIndex < middleIndex && upperIndex < endIndex) {
        return true;
      }
      int sourceIndex = lowerIndex < middleIndex ? lowerIndex : upperIndex;
      System.arraycopy(source, sourceIndex, target, targetIndex, endIndex - targetIndex);
      return false;
    }
  }

  private BatchedMergeSort() {}

  /**
   * Returns the row IDs of {@code chunk}, sorted within each segment. The entries of a segment with
   * a failed comparison are unspecified rows of that segment.
   */
  static int[] sortSegments(ElementChunk chunk, BatchComparator comparator) {
    int[] permutation = chunk.selectRows();
    boolean[] hasFailed = new boolean[chunk.segmentCount()];
    for (int width = 1; ; width *= 2) {
      List<Merge> merges = new ArrayList<>();
      for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
        int endRow = hasFailed[segmentIndex] ? 0 : chunk.startRows()[segmentIndex + 1];
        for (int startRow = chunk.startRows()[segmentIndex];
            startRow + width < endRow;
            startRow += 2 * width) {
          merges.add(
              new Merge(
                  segmentIndex,
                  startRow,
                  startRow + width,
                  Math.min(startRow + 2 * width, endRow)));
        }
      }
      if (merges.isEmpty()) {
        return permutation;
      }
      permutation = runMerges(merges.toArray(Merge[]::new), permutation, hasFailed, comparator);
    }
  }

  private static int[] runMerges(
      Merge[] merges, int[] source, boolean[] hasFailed, BatchComparator comparator) {
    int[] target = source.clone();
    for (int activeCount = merges.length; activeCount > 0; ) {
      int[] segmentIndexes = new int[activeCount];
      int[] upperRows = new int[activeCount];
      int[] lowerRows = new int[activeCount];
      for (int i = 0; i < activeCount; i++) {
        segmentIndexes[i] = merges[i].segmentIndex;
        upperRows[i] = source[merges[i].upperIndex];
        lowerRows[i] = source[merges[i].lowerIndex];
      }
      // As in Arrays.sort, the later element is the left operand, and moves only if it is smaller.
      int[] signs = comparator.comparePairs(segmentIndexes, upperRows, lowerRows);
      activeCount = 0;
      for (int i = 0; i < signs.length; i++) {
        hasFailed[segmentIndexes[i]] |= signs[i] == COMPARISON_FAILED;
        if (signs[i] != COMPARISON_FAILED && merges[i].copyNextRow(signs[i] < 0, source, target)) {
          merges[activeCount++] = merges[i];
        }
      }
    }
    return target;
  }
}
