package org.elementwise.execution;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive input rows of {@link ElementwiseExec}.
 *
 * @param fileBlock the file split from which the first row was read. All rows come from that split,
 *     unless a UDF outside a lambda converts through pandas, and so needs the same batch boundaries
 *     as in stock Spark.
 * @param savedResults the {@link IntermediateResults} that these rows already have, if an earlier
 *     batch left them for later (see {@link Deferral}); otherwise null
 */
record InputBatch(
    InputRows rows, InputFileBlock fileBlock, IntermediateResults.@Nullable Snapshot savedResults)
    implements Serializable {

  InputBatch sliceRows(int startRow, int endRow) {
    return new InputBatch(
        rows.sliceRows(startRow, endRow),
        fileBlock,
        savedResults == null ? null : savedResults.skipRows(startRow));
  }
}
