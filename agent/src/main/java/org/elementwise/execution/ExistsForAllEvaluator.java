package org.elementwise.execution;

import java.util.List;
import org.elementwise.program.BatchExpression.ExistsForAll;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.vector.ValueVector;

/**
 * Evaluates {@code exists} and {@code forall}. Batching also evaluates the predicate on elements
 * after the one that short-circuits, which Spark would skip. To keep those UDF calls proportional
 * to the necessary ones, the first pass takes a few elements of each array, and each further pass
 * twice as many.
 */
final class ExistsForAllEvaluator {
  private static final int FIRST_PASS_LENGTH = 4;

  private ExistsForAllEvaluator() {}

  static ValueVector evaluate(
      ProgramEvaluator evaluator, ExistsForAll expression, ScopeBatch batch, int[] selection) {
    LoopState state =
        new LoopState(evaluator, expression.loop(), expression.type(), batch, selection);
    for (int collectionIndex = 0;
        collectionIndex < state.collections.getCollectionCount();
        collectionIndex++) {
      LoopProgress progress = state.findProgress(collectionIndex);
      state.setInterimResult(
          collectionIndex,
          progress != null ? progress.functionState : (Object) !expression.shortCircuitValue());
    }
    ChunkedLoop loop =
        new ChunkedLoop(evaluator, expression.loop(), state, List.of(expression.predicate()));
    ChunkedLoop.ChunkConsumer consumer =
        chunk -> {
          for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
            scanSegment(expression, state, chunk, segmentIndex);
          }
          return 0; // The results are booleans, so they retain no memory.
        };
    // A pandas or Arrow UDF receives whole arrays up to the batch size, as it does in transform.
    boolean isVectorized =
        expression.loop().callSites().stream()
            .anyMatch(
                callSite -> callSite.conversionMode() == UdfCallSite.ConversionMode.VECTORIZED);
    long passLength = isVectorized ? evaluator.conf.batchSize() : FIRST_PASS_LENGTH;
    for (; loop.countActiveCollections() > 0; passLength *= 2) {
      loop.runPass((int) Math.min(passLength, Integer.MAX_VALUE), consumer);
    }
    return state.completeEvaluation(state::getResult);
  }

  /**
   * Scans a <i>segment</i>: the rows of {@code chunk} that belong to one array. An {@link
   * ElementChunk} is a batch with one row per element, and its last variable holds the predicate's
   * results. Sets the array's result at the first predicate result that is an error or
   * short-circuits.
   */
  private static void scanSegment(
      ExistsForAll expression, LoopState state, ElementChunk chunk, int segmentIndex) {
    ValueVector predicateResults = chunk.getLastVariable();
    int collectionIndex = chunk.collectionIndexes()[segmentIndex];
    for (int rowId = chunk.startRows()[segmentIndex];
        rowId < chunk.startRows()[segmentIndex + 1];
        rowId++) {
      Throwable error = predicateResults.getError(rowId);
      if (error != null) {
        state.failCollection(collectionIndex, error);
        return;
      }
      if (predicateResults.hasBooleanValue(rowId, expression.shortCircuitValue())) {
        state.finishCollection(collectionIndex, expression.shortCircuitValue());
        return;
      }
      if (predicateResults.isNullAt(rowId) && expression.followsThreeValuedLogic()) {
        state.setInterimResult(collectionIndex, null);
      }
    }
  }
}
