package org.elementwise.execution;

import java.util.List;
import org.elementwise.program.BatchProgram;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of a {@link BatchProgram} for a batch of input rows, up to the first row that failed
 * or was left for a later batch.
 *
 * @param rowIds the ascending IDs of those {@code rows} that passed the program's conditions
 * @param results for each of the program's results, a vector whose row {@code i} belongs to {@code
 *     rowIds[i]}
 * @param error the exception of the row that failed, if there is one
 */
record EvaluatedBatch(
    InputRows rows, int[] rowIds, List<ValueVector> results, @Nullable Throwable error) {
  static final EvaluatedBatch EMPTY =
      new EvaluatedBatch(new RowList(List.of()), new int[0], List.of(), null);
}
