package org.elementwise.execution;

import java.util.Arrays;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;

/**
 * The elements that a higher-order function evaluates as one batch. A <i>segment</i> is a non-empty
 * range of rows that holds consecutive elements of one collection. The {@code int[]} components may
 * have unused entries at the end.
 *
 * @param batch has one row per element, and may have more rows after the last segment
 * @param collectionIndexes the index of each segment's collection
 * @param elementOffsets the index of each segment's first element in its collection
 * @param startRows the first row of each segment, followed by the end row of the last segment
 */
record ElementChunk(
    ScopeBatch batch,
    int segmentCount,
    int[] collectionIndexes,
    int[] elementOffsets,
    int[] startRows) {

  int getRowCount() {
    return startRows[segmentCount];
  }

  int getSegmentLength(int segmentIndex) {
    return startRows[segmentIndex + 1] - startRows[segmentIndex];
  }

  ValueVector getLastVariable() {
    return batch.variables.get(batch.variables.size() - 1);
  }

  /** Returns the IDs of all rows in the segments. The caller must not modify the array. */
  int[] selectRows() {
    return getRowCount() == batch.allRows.length
        ? batch.allRows
        : SelectionVectors.selectAll(getRowCount());
  }

  /** Returns {@code collectionIndexes} without its unused entries. */
  int[] copyCollectionIndexes() {
    return Arrays.copyOf(collectionIndexes, segmentCount);
  }

  /**
   * Returns the index of the segment that contains {@code rowId}, or {@code segmentCount} if none
   * does.
   */
  int findSegment(int rowId) {
    int searchResult =
        Arrays.binarySearch(startRows, 0, segmentCount + 1, Math.min(rowId, getRowCount()));
    // A miss returns -insertionPoint - 1, and the segment is the one before the insertion point.
    return searchResult >= 0 ? searchResult : -searchResult - 2;
  }

  /** Returns a chunk of at most the first {@code rowCount} rows, which must be positive. */
  ElementChunk takeRows(int rowCount) {
    if (rowCount >= getRowCount()) {
      return this;
    }
    int remainingSegmentCount = findSegment(rowCount - 1) + 1;
    int[] remainingStartRows = Arrays.copyOf(startRows, remainingSegmentCount + 1);
    remainingStartRows[remainingSegmentCount] = rowCount;
    return new ElementChunk(
        batch, remainingSegmentCount, collectionIndexes, elementOffsets, remainingStartRows);
  }
}
