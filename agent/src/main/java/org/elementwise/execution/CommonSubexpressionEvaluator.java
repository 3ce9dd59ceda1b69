package org.elementwise.execution;

import java.util.Arrays;
import org.elementwise.program.BatchExpression.CommonSubexpression;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;

/**
 * Evaluates a {@link CommonSubexpression} on first use for each row, and caches its values. Each
 * level of lambda nesting has its own batch, and the cache is in the enclosing batch at level
 * {@code expression.depth()}.
 *
 * <p>A batch that exceeds its memory limit is <i>truncated</i>: its remaining rows are
 * <i>deferred</i> to a later batch. See {@link ScopeBatch}.
 */
final class CommonSubexpressionEvaluator {
  private CommonSubexpressionEvaluator() {}

  static ValueVector evaluate(
      ProgramEvaluator evaluator,
      CommonSubexpression expression,
      ScopeBatch batch,
      int[] selection) {
    ScopeBatch cacheBatch = batch.getAncestor(expression.depth());
    int[] cacheRows = batch.getAncestorRows(expression.depth(), selection);
    PartialVector cache =
        cacheBatch.results.getOrCreateSlot(evaluator.getSlot(expression), expression.type());
    int[] missingIndexes =
        SelectionVectors.selectMatching(
            selection.length, index -> cache.markPresent(cacheRows[index]));
    int[] missingRows = SelectionVectors.gatherRowIds(cacheRows, missingIndexes);
    if (!expression.isPure() && cacheBatch.depth < batch.depth) {
      // The expression is a sort key (a part of a comparator that depends on one element only) that
      // a comparison reads for the first time. A sort in progress cannot be deferred, so the key
      // must not be truncated.
      Arrays.sort(missingRows);
      cache.values.scatterRows(
          missingRows,
          evaluator.evaluateWithoutTruncation(expression.value(), cacheBatch, missingRows));
      return cache.values.gatherRows(cacheRows);
    }
    // Evaluate in batch, not in cacheBatch, so that a large value truncates the reading batch.
    ValueVector computedValues =
        evaluator.evaluate(
            expression.value(), batch, SelectionVectors.narrowSelection(selection, missingIndexes));
    cache.values.scatterRows(missingRows, computedValues);
    ValueVector values = cache.values.gatherRows(cacheRows);
    // A value without side effects can be recomputed, so evict it if cacheBatch is over its limit.
    for (int index = 0; expression.isPure() && index < missingRows.length; index++) {
      if (cacheBatch.isFull() || Deferral.isDeferred(computedValues, index)) {
        cache.removeRow(missingRows[index]);
      } else if (!computedValues.isPrimitive()) {
        cacheBatch.addRetainedBytes(
            ValueSizeEstimator.estimateHeapBytes(computedValues.getObject(index)));
      }
    }
    return values;
  }
}
