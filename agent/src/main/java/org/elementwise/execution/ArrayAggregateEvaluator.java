package org.elementwise.execution;

import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.elementwise.program.BatchExpression;
import org.elementwise.program.BatchExpression.Aggregate;
import org.elementwise.program.BatchExpression.Replay;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;

/**
 * Evaluates {@code aggregate} and {@code reduce}, with one accumulator per array. It runs the merge
 * function over each {@link ElementChunk}, a batch of elements with one <i>segment</i> of rows per
 * array, in one of three ways:
 *
 * <ul>
 *   <li>Row at a time in the JVM, if the function calls no UDF or only UDFs compiled to JVM
 *       bytecode.
 *   <li>By replay: the Python worker runs the whole loop. See {@link ReplayExecutor}.
 *   <li>In lock-step: the n-th elements of all arrays form one batch.
 * </ul>
 *
 * <p>An array is <i>deferred</i>, or left for a later batch, if it waits for an iterator UDF (one
 * that takes an iterator of batches, and can read ahead), or if its batch is <i>truncated</i>, that
 * is, ended early at the memory limit. The array later resumes from its {@link LoopProgress}.
 */
final class ArrayAggregateEvaluator {
  private final ProgramEvaluator evaluator;
  private final Aggregate expression;
  private final LoopState state;
  private final ChunkedLoop loop;
  private final ValueVector accumulators;

  private ArrayAggregateEvaluator(
      ProgramEvaluator evaluator, Aggregate expression, LoopState state) {
    this.evaluator = evaluator;
    this.expression = expression;
    this.state = state;
    loop = new ChunkedLoop(evaluator, expression.loop(), state, expression.merge());
    ValueVector initialValues =
        evaluator.evaluate(expression.initialValue(), state.outerBatch, state.outerRows);
    accumulators = initialValues.newVectorOfSameType(initialValues.getRowCount());
    for (int collectionIndex = 0; collectionIndex < accumulators.getRowCount(); collectionIndex++) {
      LoopProgress progress = state.findProgress(collectionIndex);
      if (progress != null) {
        accumulators.setValue(collectionIndex, progress.functionState);
      } else if (Deferral.isDeferred(initialValues, collectionIndex)) {
        state.deferCollection(collectionIndex);
      } else {
        accumulators.copyRow(collectionIndex, initialValues, collectionIndex);
        propagateError(collectionIndex);
      }
    }
  }

  static ValueVector evaluate(
      ProgramEvaluator evaluator, Aggregate expression, ScopeBatch batch, int[] selection) {
    LoopState state =
        new LoopState(evaluator, expression.loop(), expression.type(), batch, selection);
    ArrayAggregateEvaluator aggregateEvaluator =
        new ArrayAggregateEvaluator(evaluator, expression, state);
    aggregateEvaluator.mergeElements();
    aggregateEvaluator.applyFinishFunction();
    return state.completeEvaluation(aggregateEvaluator.accumulators::getValue);
  }

  private void mergeElements() {
    if (RowAtATimeEvaluator.canEvaluate(
        evaluator, expression.merge(), state.collections.getTotalSize())) {
      runPass(Integer.MAX_VALUE, this::mergeRowAtATime);
    }
    if (expression.merge() instanceof Replay replay
        && ReplayExecutor.isPreferred(evaluator, replay, state.collections)) {
      runPass(Integer.MAX_VALUE, this::mergeByReplay);
      return;
    }
    // In lock-step, the longest segment of a chunk determines the number of round trips to Python.
    // Each pass over the arrays therefore takes only a few elements from each.
    for (int activeCount; (activeCount = loop.countActiveCollections()) > 0; ) {
      int batchSize = evaluator.getBatchSizer(expression.loop()).getBatchSize();
      runPass(Math.max(1, batchSize / activeCount), this::mergeInLockStep);
    }
  }

  private void applyFinishFunction() {
    ScopeBatch outerBatch = state.outerBatch;
    int[] mergedCollections =
        SelectionVectors.selectMatching(
            accumulators.getRowCount(),
            collectionIndex ->
                state.isFullyConsumed(collectionIndex)
                    && !state.isFailedOrDeferred(collectionIndex));
    int[] collectionIndexes =
        Arrays.stream(mergedCollections)
            .filter(collectionIndex -> !outerBatch.isTruncatedAt(state.outerRows[collectionIndex]))
            .toArray();
    Arrays.stream(mergedCollections, collectionIndexes.length, mergedCollections.length)
        .forEach(state::deferCollection);
    ScopeBatch batch =
        outerBatch.createChild(SelectionVectors.gatherRowIds(state.outerRows, collectionIndexes));
    state.setResults(
        collectionIndexes, evaluateOnAccumulators(expression.finish(), batch, collectionIndexes));
    outerBatch.addRetainedBytes(batch.getSizeInBytes());
    if (batch.getEndRow() < collectionIndexes.length) {
      outerBatch.truncate(state.outerRows[collectionIndexes[batch.getEndRow()]]);
    }
  }

  /**
   * Evaluates the body of the merge or finish function in {@code batch}, which has one row for each
   * of {@code collectionIndexes}. Restores the {@link IntermediateResults} of rows that were
   * deferred before, and saves those of rows that are deferred now.
   */
  private ValueVector evaluateOnAccumulators(
      BatchExpression lambdaBody, ScopeBatch batch, int[] collectionIndexes) {
    batch.variables.add(accumulators.gatherRows(collectionIndexes));
    for (int rowId = 0; rowId < collectionIndexes.length; rowId++) {
      LoopProgress progress = state.findProgress(collectionIndexes[rowId]);
      if (progress != null && progress.interruptedLambdaResults != null) {
        batch.results.restoreRows(rowId, progress.interruptedLambdaResults, 1);
        progress.interruptedLambdaResults = null;
      }
    }
    ValueVector values = evaluator.evaluate(lambdaBody, batch, batch.allRows);
    for (int rowId = Deferral.findFirstDeferred(values);
        rowId < collectionIndexes.length;
        rowId++) {
      if (Deferral.isDeferred(values, rowId)) {
        state.getOrCreateProgress(collectionIndexes[rowId]).interruptedLambdaResults =
            batch.results.saveRowsFrom(rowId);
      }
    }
    return values;
  }

  /** Runs one pass, which merges up to {@code maxElementCount} more elements of each array. */
  private void runPass(int maxElementCount, Consumer<ElementChunk> mergeChunk) {
    loop.runPass(
        maxElementCount,
        chunk -> {
          long initialBytes = estimateAccumulatorBytes(chunk);
          if (hasInterruptedMerge(chunk)) {
            mergeInLockStep(chunk);
          } else {
            mergeChunk.accept(chunk);
          }
          return estimateAccumulatorBytes(chunk) - initialBytes;
        });
  }

  /**
   * Returns true if an array in {@code chunk} was deferred in the middle of its merge function.
   * Only lock-step evaluation restores the results saved for that invocation, and so repeats no UDF
   * call.
   */
  private boolean hasInterruptedMerge(ElementChunk chunk) {
    for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
      LoopProgress progress = state.findProgress(chunk.collectionIndexes()[segmentIndex]);
      if (progress != null && progress.interruptedLambdaResults != null) {
        return true;
      }
    }
    return false;
  }

  private long estimateAccumulatorBytes(ElementChunk chunk) {
    return accumulators.isPrimitive()
        ? 0
        : Arrays.stream(chunk.collectionIndexes(), 0, chunk.segmentCount())
            .mapToLong(collectionIndex ->
                ValueSizeEstimator.estimateHeapBytes(accumulators.getObject(collectionIndex)))
            .sum();
  }

  /** If the accumulator is an error, makes it the collection's result and returns true. */
  private boolean propagateError(int collectionIndex) {
    Throwable error = accumulators.getError(collectionIndex);
    if (error != null) {
      state.failCollection(collectionIndex, error);
    }
    return error != null;
  }

  /**
   * Adds the size of the accumulator at {@code index} of {@code values} to the memory usage of the
   * chunk's batch, and truncates the batch after the segment if it exceeds its limit.
   */
  private static void retainAccumulator(
      ElementChunk chunk, int segmentIndex, ValueVector values, int index) {
    if (!values.isPrimitive()) {
      chunk.batch().retainValue(values.getObject(index), chunk.startRows()[segmentIndex + 1] - 1);
    }
  }

  /** Stores the leading rows of {@code values} as the accumulators of {@code collectionIndexes}. */
  private void storeAccumulators(int[] collectionIndexes, ValueVector values) {
    accumulators.scatterRows(collectionIndexes, values);
    if (values.mayHaveErrors()) {
      IntStream.of(collectionIndexes).forEach(this::propagateError);
    }
  }

  /**
   * Merges {@code chunk} in the JVM. If a compiled UDF cannot reproduce Python's result for a row,
   * ends the pass and merges {@code chunk} again by replay or in lock-step.
   */
  private void mergeRowAtATime(ElementChunk chunk) {
    ScopeBatch batch = chunk.batch();
    int[] collectionIndexes = chunk.copyCollectionIndexes();
    ValueVector values = accumulators.gatherRows(collectionIndexes);
    Consumer<RowAtATimeEvaluator> mergeSegments =
        rowEvaluator -> {
          for (int segmentIndex = 0; segmentIndex < collectionIndexes.length; segmentIndex++) {
            int endRow = Math.min(chunk.startRows()[segmentIndex + 1], batch.getEndRow());
            for (int rowId = chunk.startRows()[segmentIndex];
                rowId < endRow && values.getError(segmentIndex) == null;
                rowId++) {
              rowEvaluator.mergeElement(rowId, segmentIndex);
            }
            retainAccumulator(chunk, segmentIndex, values, segmentIndex);
          }
        };
    if (RowAtATimeEvaluator.tryEvaluate(
        evaluator, expression.merge(), batch, values, mergeSegments)) {
      storeAccumulators(collectionIndexes, values);
    } else {
      loop.endPass();
      mergeByReplay(chunk);
    }
  }

  /**
   * Merges {@code chunk} in the Python worker, or in lock-step if the merge function has no Python
   * translation or the worker cannot take the values.
   */
  private void mergeByReplay(ElementChunk chunk) {
    Optional<ValueVector> values =
        expression.merge() instanceof Replay replay
            ? ReplayExecutor.replayAggregate(evaluator, replay, state, chunk, accumulators)
            : Optional.empty();
    if (values.isPresent()) {
      storeAccumulators(
          Arrays.copyOf(chunk.collectionIndexes(), values.get().getRowCount()), values.get());
    } else {
      mergeInLockStep(chunk);
    }
  }

  private void mergeInLockStep(ElementChunk chunk) {
    ScopeBatch batch = chunk.batch();
    int[] activeSegments =
        SelectionVectors.selectMatching(
            chunk.segmentCount(),
            segmentIndex -> !batch.isTruncatedAt(chunk.startRows()[segmentIndex]));
    for (int iteration = 0; activeSegments.length > 0; iteration++) {
      int[] collectionIndexes =
          SelectionVectors.gatherRowIds(chunk.collectionIndexes(), activeSegments);
      int[] rowIds = SelectionVectors.gatherRowIds(chunk.startRows(), activeSegments);
      int offset = iteration;
      Arrays.setAll(rowIds, index -> rowIds[index] + offset);
      ValueVector values =
          evaluateOnAccumulators(
              expression.merge().body(), batch.createChild(rowIds), collectionIndexes);
      int[] previousSegments = activeSegments;
      IntPredicate hasNextRow =
          index -> advanceSegment(chunk, previousSegments[index], rowIds[index], values, index);
      activeSegments =
          SelectionVectors.narrowSelection(
              previousSegments,
              SelectionVectors.selectMatching(previousSegments.length, hasNextRow));
    }
  }

  /**
   * Stores the merge function's result for {@code rowId}, which is at {@code index} of {@code
   * values}. Returns true if the segment has a next row to merge.
   */
  private boolean advanceSegment(
      ElementChunk chunk, int segmentIndex, int rowId, ValueVector values, int index) {
    int collectionIndex = chunk.collectionIndexes()[segmentIndex];
    if (Deferral.isDeferred(values, index)) {
      chunk.batch().truncate(rowId);
      return false;
    }
    accumulators.copyRow(collectionIndex, values, index);
    state.consumedCounts[collectionIndex]++;
    if (rowId + 1 == chunk.startRows()[segmentIndex + 1]) {
      retainAccumulator(chunk, segmentIndex, values, index);
    }
    return !propagateError(collectionIndex)
        && rowId + 1 < chunk.startRows()[segmentIndex + 1]
        && !chunk.batch().isTruncatedAt(rowId + 1);
  }
}
