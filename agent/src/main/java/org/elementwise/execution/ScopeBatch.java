package org.elementwise.execution;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * The rows for which the expressions of one lexical scope are evaluated, with a vector of values
 * for each of the scope's variables. At depth 0 the rows are the input of {@link ElementwiseExec}.
 * A higher-order function creates a child batch for its lambda, with one row per element.
 *
 * <p>Code that computes values for a batch reports their size. When the total exceeds {@code
 * maxRetainedBytes}, the batch is <i>truncated</i>: its remaining rows are deferred to a later
 * batch (see {@link Deferral}), together with their {@link #results}.
 */
final class ScopeBatch {

  final int depth;

  /** The IDs of all rows, including truncated ones. */
  final int[] allRows;

  final List<ValueVector> variables = new ArrayList<>();
  final IntermediateResults results;

  /**
   * Set if this batch evaluates the comparator of {@code array_sort}. Row {@code i} then compares
   * two rows of the parent batch: {@code parentRows[i]} on the left, and {@code
   * rightOperands.parentRows[i]} on the right.
   */
  @Nullable ScopeBatch rightOperands;

  private final @Nullable ScopeBatch parent;
  private final int[] parentRows;

  /** Each row's index in its collection; empty if the rows are not elements. */
  private final int[] elementIndexes;

  private final long maxRetainedBytes;
  private int endRow;

  /** The size of the variable-length values, to which {@link #maxRetainedBytes} applies. */
  private long retainedBytes;

  /**
   * The size of the vectors, at 8 bytes per row and without the objects that they reference. It
   * only affects the row count of the next batch.
   */
  private long vectorBytes;

  ScopeBatch(int rowCount, long maxRetainedBytes) {
    this(null, SelectionVectors.selectAll(rowCount), new int[0], maxRetainedBytes);
  }

  private ScopeBatch(
      @Nullable ScopeBatch parent, int[] parentRows, int[] elementIndexes, long maxRetainedBytes) {
    this.parent = parent;
    this.maxRetainedBytes = maxRetainedBytes;
    this.parentRows = parentRows;
    this.elementIndexes = elementIndexes;
    depth = parent == null ? 0 : parent.depth + 1;
    endRow = parentRows.length;
    allRows = SelectionVectors.selectAll(endRow);
    results = new IntermediateResults(endRow);
    addVectorBytes(endRow);
  }

  /** Returns a child batch whose row {@code i} belongs to row {@code rowIds[i]} of this batch. */
  ScopeBatch createChild(int[] rowIds) {
    return createChild(rowIds, new int[0]);
  }

  ScopeBatch createChild(int[] rowIds, int[] elementIndexes) {
    return new ScopeBatch(this, rowIds, elementIndexes, maxRetainedBytes);
  }

  ScopeBatch getAncestor(int ancestorDepth) {
    return depth == ancestorDepth
        ? this
        : Objects.requireNonNull(parent).getAncestor(ancestorDepth);
  }

  /**
   * Returns, for each row ID in {@code selection}, the row that it belongs to at {@code
   * ancestorDepth}.
   */
  int[] getAncestorRows(int ancestorDepth, int[] selection) {
    return depth == ancestorDepth
        ? selection
        : Objects.requireNonNull(parent)
            .getAncestorRows(ancestorDepth, SelectionVectors.gatherRowIds(parentRows, selection));
  }

  /** Returns the row at depth 0 that {@code rowId} belongs to. */
  int getInputRow(int rowId) {
    return parent == null ? rowId : parent.getInputRow(parentRows[rowId]);
  }

  /** Returns the row's index in each enclosing collection, outermost first. */
  List<Integer> getElementPath(int rowId) {
    List<Integer> path =
        parent == null ? new ArrayList<>() : parent.getElementPath(parentRows[rowId]);
    if (elementIndexes.length > 0) {
      path.add(elementIndexes[rowId]);
    }
    return path;
  }

  /**
   * Returns the first truncated row, or the row count if there is none. Row 0 is never truncated.
   */
  int getEndRow() {
    return endRow;
  }

  boolean isTruncatedAt(int rowId) {
    return rowId >= endRow;
  }

  void truncate(int newEndRow) {
    endRow = Math.min(endRow, newEndRow);
  }

  boolean isFull() {
    return retainedBytes > maxRetainedBytes;
  }

  long getSizeInBytes() {
    return retainedBytes + vectorBytes;
  }

  void addVectorBytes(int rowCount) {
    vectorBytes += (long) Long.BYTES * rowCount;
  }

  void addRetainedBytes(long byteCount) {
    retainedBytes += byteCount;
  }

  /**
   * Adds the size of {@code value}, and truncates the batch after {@code rowId} if the total
   * exceeds {@link #maxRetainedBytes}.
   */
  void retainValue(@Nullable Object value, int rowId) {
    retainedBytes += ValueSizeEstimator.estimateHeapBytes(value);
    if (isFull()) {
      truncate(rowId + 1);
    }
  }

  /**
   * Calls {@link #retainValue} for each of {@code values}, whose row {@code i} belongs to {@code
   * selection[offset + i]}.
   */
  void retainValues(ValueVector values, int[] selection, int offset) {
    for (int index = 0; !values.isPrimitive() && index < values.getRowCount(); index++) {
      retainValue(values.getObject(index), selection[offset + index]);
    }
  }

  /**
   * Runs {@code evaluation} as if the batch retained no bytes and were not truncated, and returns
   * the resulting end row. Then restores the retained bytes and the end row.
   */
  int runWithSeparateLimit(Runnable evaluation) {
    int savedEndRow = endRow;
    long savedRetainedBytes = retainedBytes;
    endRow = allRows.length;
    retainedBytes = 0;
    evaluation.run();
    int reachedEndRow = endRow;
    endRow = savedEndRow;
    retainedBytes = savedRetainedBytes;
    return reachedEndRow;
  }

  /**
   * Undoes the truncation of the rows before {@code minEndRow}, for which the caller has since
   * computed the current expression.
   */
  void increaseEndRow(int minEndRow) {
    endRow = Math.max(endRow, minEndRow);
  }
}
