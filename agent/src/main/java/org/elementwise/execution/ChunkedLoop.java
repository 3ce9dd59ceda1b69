package org.elementwise.execution;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.program.BatchExpression;
import org.elementwise.program.BatchExpression.Loop;
import org.elementwise.program.BatchExpression.SequentialLambda;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Iterates over the elements of a higher-order function's collections, in <i>chunks</i>: batches of
 * bounded size, with one row per element and one <i>segment</i> of rows per collection. A
 * <i>pass</i> visits a given number of elements of each collection. The <i>outer</i> batch is the
 * one in which the function itself is evaluated.
 *
 * <p>For each chunk, the loop evaluates {@code elementExpressions} on every row, and passes the
 * leading rows that have all their values to a {@link ChunkConsumer}. The other rows are saved with
 * their {@link IntermediateResults}:
 *
 * <ul>
 *   <li><i>Truncated</i> rows, which did not fit in the chunk's memory limit, go into the next
 *       chunk.
 *   <li><i>Blocked</i> rows, which wait until an iterator UDF (one that takes an iterator of
 *       batches) has read more input, are resumed when a later outer batch evaluates their
 *       collection again. See {@link IteratorStages}. The loop continues, because the UDF needs the
 *       later elements as input.
 * </ul>
 */
final class ChunkedLoop {
  interface ChunkConsumer {
    /**
     * Consumes the rows of {@code chunk}. To stop early, the consumer truncates the chunk's batch.
     *
     * @return the growth in bytes of the collections' results or accumulators
     */
    long consumeChunk(ElementChunk chunk);
  }

  private final ProgramEvaluator evaluator;
  private final Loop loop;
  private final LoopState state;
  private final List<BatchExpression> elementExpressions;
  private final AdaptiveBatchSizer batchSizer;

  /** The merge function or comparator that the consumer evaluates, if any. */
  private @Nullable SequentialLambda sequentialLambda;

  /** The indexes of the collections that had unvisited elements at the start of the pass. */
  private int[] activeCollections;

  private int firstBlockedInputRow = IteratorStages.NO_ROW;
  private boolean isPassEnded;

  /**
   * Creates a loop that appends the values of {@code elementExpressions} to the {@link
   * ScopeBatch#variables} of each chunk, after the lambda's parameters.
   */
  ChunkedLoop(
      ProgramEvaluator evaluator,
      Loop loop,
      LoopState state,
      List<BatchExpression> elementExpressions) {
    this.evaluator = evaluator;
    this.loop = loop;
    this.state = state;
    this.elementExpressions = elementExpressions;
    batchSizer = evaluator.getBatchSizer(loop);
    activeCollections = SelectionVectors.ofRange(0, state.collections.getCollectionCount());
  }

  /**
   * Creates the loop of an aggregate or a sort. The loop evaluates the hoisted expressions, which
   * are the parts of {@code sequentialLambda} that depend on one element only. The consumer
   * evaluates the rest.
   */
  ChunkedLoop(
      ProgramEvaluator evaluator, Loop loop, LoopState state, SequentialLambda sequentialLambda) {
    this(evaluator, loop, state, loop.hoistedExpressions());
    this.sequentialLambda = sequentialLambda;
  }

  /** Drops the collections that have no unvisited element, and returns how many remain. */
  int countActiveCollections() {
    int activeCount = 0;
    for (int collectionIndex : activeCollections) {
      if (state.hasNextElement(collectionIndex)) {
        activeCollections[activeCount++] = collectionIndex;
      }
    }
    activeCollections = Arrays.copyOf(activeCollections, activeCount);
    return activeCount;
  }

  /** Makes the current chunk the last of its pass. */
  void endPass() {
    isPassEnded = true;
  }

  /** Visits up to {@code maxElementCount} more elements of each collection. */
  void runPass(int maxElementCount, ChunkConsumer consumer) {
    runPass(maxElementCount, false, consumer);
  }

  /** Visits all elements, with each collection in a single chunk, as a sort requires. */
  void runPassWithoutSplitting(ChunkConsumer consumer) {
    runPass(Integer.MAX_VALUE, true, consumer);
  }

  private void runPass(int maxElementCount, boolean keepsCollectionsWhole, ChunkConsumer consumer) {
    int[] endIndexes = new int[countActiveCollections()];
    for (int activeIndex = 0; activeIndex < endIndexes.length; activeIndex++) {
      int collectionIndex = activeCollections[activeIndex];
      endIndexes[activeIndex] =
          (int)
              Math.min(
                  state.collections.getSize(collectionIndex),
                  (long) state.nextIndexes[collectionIndex] + maxElementCount);
    }
    isPassEnded = false;
    for (int firstActiveIndex = 0; firstActiveIndex < endIndexes.length && !isPassEnded; ) {
      if (countRemainingElements(firstActiveIndex, endIndexes) <= 0) {
        firstActiveIndex++;
        continue;
      }
      evaluator.throwIfCancelled();
      processChunk(
          createChunk(firstActiveIndex, endIndexes, keepsCollectionsWhole),
          keepsCollectionsWhole,
          consumer);
      if (state.outerBatch.isFull()) {
        truncateOuterBatch();
      }
    }
  }

  private int countRemainingElements(int activeIndex, int[] endIndexes) {
    int collectionIndex = activeCollections[activeIndex];
    return state.hasNextElement(collectionIndex)
        ? endIndexes[activeIndex] - state.nextIndexes[collectionIndex]
        : 0;
  }

  /**
   * Leaves the outer rows after the first unfinished collection for a later batch. Keeping that
   * collection's row guarantees progress.
   */
  private void truncateOuterBatch() {
    IntStream.of(activeCollections)
        .filter(state::hasNextElement)
        .findFirst()
        .ifPresent(
            collectionIndex -> state.outerBatch.truncate(state.outerRows[collectionIndex] + 1));
  }

  /**
   * Flattens the next elements into a child batch, and binds the lambda's parameters in it.
   *
   * @param firstActiveIndex the index in {@link #activeCollections} to start from
   * @param endIndexes for each active collection, the element index at which this pass ends
   */
  private ElementChunk createChunk(
      int firstActiveIndex, int[] endIndexes, boolean keepsCollectionsWhole) {
    int maxRowCount = batchSizer.getBatchSize();
    int maxSegmentCount = Math.min(endIndexes.length - firstActiveIndex, maxRowCount);
    int[] collectionIndexes = new int[maxSegmentCount];
    int[] elementOffsets = new int[maxSegmentCount];
    int[] startRows = new int[maxSegmentCount + 1];
    int segmentCount = 0;
    for (int activeIndex = firstActiveIndex;
        activeIndex < endIndexes.length && startRows[segmentCount] < maxRowCount;
        activeIndex++) {
      int remainingCount = countRemainingElements(activeIndex, endIndexes);
      if (remainingCount > 0) {
        int length =
            keepsCollectionsWhole
                ? remainingCount
                : Math.min(remainingCount, maxRowCount - startRows[segmentCount]);
        collectionIndexes[segmentCount] = activeCollections[activeIndex];
        elementOffsets[segmentCount] = state.nextIndexes[activeCollections[activeIndex]];
        startRows[segmentCount + 1] = startRows[segmentCount] + length;
        segmentCount++;
      }
    }
    int[] parentRows = new int[startRows[segmentCount]];
    int[] elementIndexes = new int[parentRows.length];
    for (int segmentIndex = 0; segmentIndex < segmentCount; segmentIndex++) {
      int outerRow = state.outerRows[collectionIndexes[segmentIndex]];
      for (int rowId = startRows[segmentIndex], elementIndex = elementOffsets[segmentIndex];
          rowId < startRows[segmentIndex + 1];
          rowId++) {
        parentRows[rowId] = outerRow;
        elementIndexes[rowId] = elementIndex++;
      }
    }
    ScopeBatch batch = state.outerBatch.createChild(parentRows, elementIndexes);
    ElementChunk chunk =
        new ElementChunk(batch, segmentCount, collectionIndexes, elementOffsets, startRows);
    state.collections.bindParameters(chunk);
    if (loop.hasIndex()) {
      ValueVector indexes = new ValueVector(DataTypes.IntegerType, parentRows.length);
      IntStream.range(0, parentRows.length)
          .forEach(rowId -> indexes.setBits(rowId, elementIndexes[rowId]));
      batch.variables.add(indexes);
    }
    return chunk;
  }

  private void processChunk(
      ElementChunk chunk, boolean keepsCollectionsWhole, ChunkConsumer consumer) {
    ScopeBatch batch = chunk.batch();
    restoreElements(chunk);
    int readyRowCount = evaluateElementExpressions(chunk, keepsCollectionsWhole);
    if (readyRowCount < batch.getEndRow()) {
      firstBlockedInputRow = Math.min(firstBlockedInputRow, batch.getInputRow(readyRowCount));
      state.outerBatch.addRetainedBytes(batch.getSizeInBytes());
    }
    if (readyRowCount > 0) {
      state.outerBatch.addRetainedBytes(consumer.consumeChunk(chunk.takeRows(readyRowCount)));
    }
    advanceCollections(chunk, Math.min(readyRowCount, batch.getEndRow()));
    batchSizer.updateBatchSize(batch, MemoryLimits.TARGET_BATCH_BYTES);
  }

  private void restoreElements(ElementChunk chunk) {
    for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
      LoopProgress progress = state.findProgress(chunk.collectionIndexes()[segmentIndex]);
      if (progress != null) {
        progress.restoreElements(
            chunk.elementOffsets()[segmentIndex],
            chunk.getSegmentLength(segmentIndex),
            chunk.batch(),
            chunk.startRows()[segmentIndex]);
      }
    }
  }

  /**
   * Adds the values of {@link #elementExpressions} to the chunk's batch as variables. Returns the
   * number of leading rows that are neither truncated nor blocked.
   */
  private int evaluateElementExpressions(ElementChunk chunk, boolean keepsCollectionsWhole) {
    ScopeBatch batch = chunk.batch();
    int readyRowCount = batch.allRows.length;
    for (BatchExpression expression : elementExpressions) {
      ValueVector values =
          keepsCollectionsWhole
              ? evaluator.evaluateSortKey(expression, batch, chunk.getSegmentLength(0))
              : evaluator.evaluate(expression, batch, batch.allRows);
      batch.variables.add(values);
      readyRowCount = Math.min(readyRowCount, Deferral.findFirstDeferred(values));
    }
    if (keepsCollectionsWhole) {
      batch.truncate(chunk.startRows()[chunk.findSegment(batch.getEndRow())]);
    }
    readyRowCount = Math.min(readyRowCount, batch.getEndRow());
    int blockedInputRow =
        Math.min(firstBlockedInputRow, evaluator.stages.getFirstRowBlockedBefore(sequentialLambda));
    while (readyRowCount > 0 && batch.getInputRow(readyRowCount - 1) >= blockedInputRow) {
      readyRowCount--;
    }
    return keepsCollectionsWhole
        ? chunk.startRows()[chunk.findSegment(readyRowCount)]
        : readyRowCount;
  }

  /**
   * Advances each collection past its consumed and its blocked rows, and saves the intermediate
   * results of all rows that were not consumed.
   */
  private void advanceCollections(ElementChunk chunk, int consumedEndRow) {
    for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
      int collectionIndex = chunk.collectionIndexes()[segmentIndex];
      if (state.isFullyConsumed(collectionIndex)) {
        state.nextIndexes[collectionIndex] = state.consumedCounts[collectionIndex];
        continue;
      }
      int startRow = chunk.startRows()[segmentIndex];
      int length = chunk.getSegmentLength(segmentIndex);
      int elementOffset = chunk.elementOffsets()[segmentIndex];
      // ArrayAggregateEvaluator.mergeInLockStep advances all segments together, so it may have
      // consumed rows past consumedEndRow. It records those in consumedCounts itself.
      int consumedLength =
          Math.max(
              state.consumedCounts[collectionIndex] - elementOffset,
              clamp(consumedEndRow - startRow, length));
      if (consumedLength > 0) {
        state.consumedCounts[collectionIndex] = elementOffset + consumedLength;
      }
      int visitedLength =
          Math.max(consumedLength, clamp(chunk.batch().getEndRow() - startRow, length));
      saveElements(chunk, segmentIndex, consumedLength, visitedLength);
      saveElements(chunk, segmentIndex, visitedLength, length);
      state.nextIndexes[collectionIndex] = elementOffset + visitedLength;
    }
  }

  /**
   * Saves the intermediate results of a segment's rows in [{@code fromOffset}, {@code toOffset}).
   */
  private void saveElements(ElementChunk chunk, int segmentIndex, int fromOffset, int toOffset) {
    if (fromOffset < toOffset) {
      IntermediateResults.Snapshot snapshot =
          chunk.batch().results.saveRowsFrom(chunk.startRows()[segmentIndex] + fromOffset);
      state
          .getOrCreateProgress(chunk.collectionIndexes()[segmentIndex])
          .saveElements(
              chunk.elementOffsets()[segmentIndex] + fromOffset, toOffset - fromOffset, snapshot);
    }
  }

  private static int clamp(int value, int max) {
    return Math.max(0, Math.min(value, max));
  }
}
