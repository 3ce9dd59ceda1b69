package org.elementwise.execution;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.elementwise.program.BatchExpression.Replay;
import org.elementwise.python.PythonWorkerClient;
import org.elementwise.python.ReplayRequest;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.vector.PhysicalType;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;

/**
 * Runs an aggregate or a sort by <i>replay</i>: the Python worker receives the arrays of an {@link
 * ElementChunk} (a batch with one row per element, and one <i>segment</i> of rows per array) and a
 * translation of the lambda, and runs the whole loop itself. That takes one round trip per chunk,
 * whereas <i>lock-step</i> evaluation, which batches the next iteration of all arrays, takes one
 * per iteration.
 *
 * <p>The <i>inputs</i> are the per-element values that the JVM computes for the translated lambda.
 * The replay methods return empty, without calling any of the lambda's UDFs, if those need
 * different workers, or if an input is an error or cannot be converted to Python.
 */
final class ReplayExecutor {
  /** The number of arrays from which sorting primitives in lock-step is faster than replay. */
  private static final int MIN_LOCK_STEP_WIDTH = 256;

  private ReplayExecutor() {}

  /**
   * Returns true if replay is expected to be faster than lock-step evaluation. Lock-step transfers
   * the accumulator in both directions for each element, or the elements for each comparison, but
   * only lock-step can call an Arrow-optimized UDF on several threads, as Spark's {@code
   * concurrency.level} setting requests.
   */
  static boolean isPreferred(
      ProgramEvaluator evaluator, Replay replay, FlattenedCollections collections) {
    boolean isConcurrent =
        evaluator.conf.concurrencyLevel() > 0
            && replay.expression().callSites().stream()
                .anyMatch(
                    callSite -> callSite.conversionMode() != UdfCallSite.ConversionMode.PICKLED);
    boolean sortsPrimitives =
        replay.expression().accumulatorType() == null
            && replay.expression().inputTypes().stream()
                .allMatch(type -> PhysicalType.of(type) != PhysicalType.OBJECT);
    return !isConcurrent
        && !(sortsPrimitives
            && collections.estimateLockStepWidth(evaluator.conf.batchSize())
                >= MIN_LOCK_STEP_WIDTH);
  }

  /**
   * Returns the new accumulators of the chunk's leading segments, and truncates the chunk's batch
   * after those segments, which leaves the other rows for a later chunk.
   *
   * @param accumulators the current accumulator of each collection in {@code state}
   */
  static Optional<ValueVector> replayAggregate(
      ProgramEvaluator evaluator,
      Replay replay,
      LoopState state,
      ElementChunk chunk,
      ValueVector accumulators) {
    ScopeBatch batch = chunk.batch();
    List<ValueVector> inputs = evaluateInputs(evaluator, replay, chunk);
    ElementChunk untruncatedChunk = chunk.takeRows(batch.getEndRow());
    Optional<ValueVector> results =
        runReplay(
            evaluator,
            replay,
            state,
            untruncatedChunk,
            inputs,
            Optional.of(accumulators.gatherRows(untruncatedChunk.copyCollectionIndexes())));
    results.ifPresent(values -> {
      batch.truncate(
          values.getRowCount() < untruncatedChunk.segmentCount()
              ? untruncatedChunk.startRows()[values.getRowCount()]
              : batch.getEndRow());
      batch.addRetainedBytes(
          values.estimateSizeInBytes(values.getRowCount(), ValueSizeEstimator::estimateHeapBytes));
    });
    return results;
  }

  /**
   * Returns the row IDs of each segment in sorted order. Also returns empty if the inputs exceed
   * the memory limit.
   */
  static Optional<ValueVector> replaySort(
      ProgramEvaluator evaluator, Replay replay, LoopState state, ElementChunk chunk) {
    List<ValueVector> inputs = evaluateInputs(evaluator, replay, chunk);
    return chunk.batch().getEndRow() < chunk.getRowCount()
        ? Optional.empty()
        : runReplay(evaluator, replay, state, chunk, inputs, Optional.empty());
  }

  private static List<ValueVector> evaluateInputs(
      ProgramEvaluator evaluator, Replay replay, ElementChunk chunk) {
    int[] selection = chunk.selectRows();
    return replay.inputs().stream()
        .map(input -> evaluator.evaluate(input, chunk.batch(), selection))
        .toList();
  }

  private static Optional<ValueVector> runReplay(
      ProgramEvaluator evaluator,
      Replay replay,
      LoopState state,
      ElementChunk chunk,
      List<ValueVector> inputs,
      Optional<ValueVector> accumulators) {
    List<PythonWorkerClient> workers =
        replay.expression().callSites().stream().map(evaluator::getWorker).distinct().toList();
    int rowCount = chunk.getRowCount();
    if (workers.size() > 1
        || inputs.stream().anyMatch(input -> input.findFirstError(0, rowCount) != null)) {
      return Optional.empty();
    }
    ReplayRequest request =
        new ReplayRequest(
            replay.expression(),
            IntStream.range(0, chunk.segmentCount()).map(chunk::getSegmentLength).toArray(),
            accumulators,
            inputs.stream().map(input -> input.sliceRows(0, rowCount)).toList(),
            // Gives the array indexes for an error message. An offset of -1 means the whole array.
            (segmentIndex, offset) ->
                offset < 0
                    ? state.getElementPath(chunk.collectionIndexes()[segmentIndex])
                    : chunk.batch().getElementPath(chunk.startRows()[segmentIndex] + offset));
    return workers.get(0).runReplay(request, evaluator.metrics);
  }
}
