package org.elementwise.execution;

import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the input rows to evaluate next, and queues those that an evaluation <i>defers</i>, or
 * leaves for a later batch. One queue holds the <i>truncated</i> rows, which did not fit in their
 * batch's memory limit. Each call of an iterator UDF (one that takes an iterator of batches, and
 * can read ahead) is a <i>stage</i> (see {@link IteratorStages}), with a queue for the rows that
 * are <i>blocked</i> there until the UDF has read more input. The queues form a pipeline that keeps
 * the rows in order:
 *
 * <pre>
 * input -> truncated rows -> rows blocked at stage 0 -> rows blocked at stage 1 -> ... -> output
 * </pre>
 *
 * <p>The queue nearest to the output has priority, unless its iterator UDF is waiting for more
 * input.
 */
final class BatchScheduler {
  private final InputReader input;
  private final ProgramEvaluator evaluator;
  private final IteratorStages stages;

  /** The queue of truncated rows, followed by the queue of each stage. */
  private final DeferredRowQueue[] queues;

  /**
   * The stage whose queue supplied the current batch; {@code NO_STAGE} for new or truncated rows.
   */
  private int sourceStage;

  /** The input rows that {@link #prefetchInput} has read, which follow all queued rows. */
  private @Nullable InputBatch prefetchedBatch;

  private long finishedRowCount;

  BatchScheduler(InputReader input, ProgramEvaluator evaluator) {
    this.input = input;
    this.evaluator = evaluator;
    stages = evaluator.stages;
    queues = new DeferredRowQueue[stages.getStageCount() + 1];
    long maxHeapBytes = evaluator.conf.maxRetainedBytes() / Math.max(1, stages.getStageCount());
    Arrays.setAll(queues, _ -> new DeferredRowQueue(maxHeapBytes));
  }

  /**
   * Returns the next batch of at most {@code maxRowCount} rows, or null if all rows are finished or
   * the input has thrown.
   */
  @Nullable InputBatch startBatch(int maxRowCount) {
    int waitingStage = IteratorStages.NO_STAGE;
    for (sourceStage = stages.getStageCount() - 1; sourceStage >= 0; sourceStage--) {
      if (!getQueue(sourceStage).isEmpty()) {
        if (!getCallEvaluator(sourceStage).isWaitingForInput()) {
          break;
        }
        waitingStage = sourceStage;
      }
    }
    DeferredRowQueue queue = getQueue(sourceStage);
    InputBatch batch = queue.isEmpty() ? takeInput(maxRowCount) : queue.removeFirst(maxRowCount);
    if (batch != null) {
      stages.startBatch(sourceStage, waitingStage);
      batch.fileBlock().makeCurrent();
      return batch;
    }
    if (waitingStage != IteratorStages.NO_STAGE) {
      getCallEvaluator(waitingStage).endInput();
      return startBatch(maxRowCount);
    }
    return null;
  }

  /**
   * Reads and copies the next input rows, unless it already has. That invalidates the current
   * batch, unless its rows are a {@link RowList}.
   */
  void prefetchInput(int maxRowCount) {
    if (prefetchedBatch == null) {
      prefetchedBatch = input.readAndCopyBatch(maxRowCount);
    }
  }

  boolean hasDeferredRows() {
    return !Stream.of(queues).allMatch(DeferredRowQueue::isEmpty);
  }

  private @Nullable InputBatch takeInput(int maxRowCount) {
    if (stages.getStageCount() > 0) {
      prefetchInput(maxRowCount); // Blocked rows must stay valid while further input is read.
    }
    InputBatch batch = prefetchedBatch != null ? prefetchedBatch : input.readBatch(maxRowCount);
    prefetchedBatch = null;
    return batch;
  }

  /**
   * Queues the rows of {@code batch} that {@code evaluatedBatch} deferred, with their {@link
   * IntermediateResults}. Returns the number of leading rows that are finished.
   */
  int finishBatch(InputBatch batch, ScopeBatch evaluatedBatch) {
    int endRow = evaluatedBatch.getEndRow();
    int firstDeferredRow =
        Math.min(endRow, stages.getFirstRowBlockedAtStage(stages.getStageCount() - 1));
    if (firstDeferredRow < batch.rows().getRowCount()) {
      // The saved results start at firstDeferredRow. Skipping back makes them start at row 0, as
      // batch.rows() does, so that sliceRows applies one offset to both.
      InputBatch savedBatch =
          new InputBatch(
              batch.rows(),
              batch.fileBlock(),
              evaluatedBatch.results.saveRowsFrom(firstDeferredRow).skipRows(-firstDeferredRow));
      int startRow = firstDeferredRow;
      for (int stage = stages.getStageCount() - 1; stage > sourceStage; stage--) {
        int stageEndRow = Math.min(endRow, stages.getFirstRowBlockedAtStage(stage - 1));
        if (startRow < stageEndRow) {
          getQueue(stage)
              .addLast(
                  savedBatch.sliceRows(startRow, stageEndRow), evaluatedBatch.getSizeInBytes());
        }
        startRow = stageEndRow;
      }
      if (startRow < batch.rows().getRowCount()) {
        getQueue(sourceStage).addFirst(savedBatch.sliceRows(startRow, batch.rows().getRowCount()));
      }
    }
    finishedRowCount += firstDeferredRow;
    evaluator
        .getCallEvaluators()
        .forEach(
            callEvaluator -> callEvaluator.releaseResults(input.readRowCount, finishedRowCount));
    return firstDeferredRow;
  }

  private DeferredRowQueue getQueue(int stage) {
    return queues[stage + 1];
  }

  private UdfCallEvaluator getCallEvaluator(int stage) {
    return evaluator.getCallEvaluator(stages.getUdfCall(stage));
  }
}
