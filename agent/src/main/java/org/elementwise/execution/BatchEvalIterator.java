package org.elementwise.execution;

import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.elementwise.program.BatchProgram;
import org.elementwise.shims.SparkErrors;
import org.elementwise.udf.UdfMetrics;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.ProjectionFactory;
import org.elementwise.vector.ValueVector;
import org.elementwise.vector.VectorBackedRow;

/**
 * Returns the output rows of {@link ElementwiseExec} for one partition, in order. It applies the
 * program's output predicates and output columns to each row of an {@link EvaluatedBatch}. A row's
 * error is thrown only when the consumer reaches that row.
 */
final class BatchEvalIterator implements Iterator<InternalRow> {
  private final BatchPipeline pipeline;
  private final LongConsumer outputRowMetric;
  private final int resultCount;
  private final VectorBackedRow resultRow;
  private final JoinedRow joinedRow = new JoinedRow();
  private final List<Predicate<InternalRow>> predicates;
  private final UnaryOperator<InternalRow> projection;

  private EvaluatedBatch batch = EvaluatedBatch.EMPTY;

  /** The index in {@link EvaluatedBatch#rowIds} of the next row to bind. */
  private int resultIndex;

  /** Whether {@link #joinedRow} holds a row that {@link #next} has not returned yet. */
  private boolean hasBoundRow;

  private InternalRow boundInputRow = InternalRow.empty();
  private boolean isExhausted;

  BatchEvalIterator(
      BatchProgram program,
      int partitionIndex,
      InputReader input,
      TaskContext task,
      UdfMetrics metrics,
      LongConsumer outputRowMetric) {
    this.outputRowMetric = outputRowMetric;
    // Spark's operator for top-level UDFs seeds their arguments, such as rand, with the task's
    // partition. Below a union or a coalesce, that differs from the operator's partition.
    int seedIndex = program.hasTopLevelCalls() ? task.partitionId() : partitionIndex;
    pipeline = new BatchPipeline(program, seedIndex, input, task, metrics);
    resultCount = program.results().size();
    resultRow = new VectorBackedRow(resultCount);
    joinedRow.withRight(resultRow);
    predicates =
        program.outputPredicates().stream().map(ProjectionFactory::createPredicate).toList();
    projection = ProjectionFactory.createUnsafeProjection(program.outputColumns(), partitionIndex);
  }

  @Override
  public boolean hasNext() {
    while (!hasBoundRow && !isExhausted) {
      if (resultIndex < batch.rowIds().length) {
        bindNextRow();
      } else {
        startNextBatch();
      }
    }
    return hasBoundRow;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    hasBoundRow = false;
    outputRowMetric.accept(1);
    return projection.apply(joinedRow);
  }

  private void bindNextRow() {
    for (int ordinal = 0; ordinal < resultCount; ordinal++) {
      resultRow.setRowId(ordinal, resultIndex);
    }
    InternalRow inputRow = batch.rows().getRow(batch.rowIds()[resultIndex++]);
    // Most inputs reuse one row object, so avoid the garbage collector's write barrier.
    if (!ExpressionUtils.isSameInstance(inputRow, boundInputRow)) {
      boundInputRow = inputRow;
      joinedRow.withLeft(inputRow);
    }
    hasBoundRow = true;
    for (int index = 0; hasBoundRow && index < predicates.size(); index++) {
      hasBoundRow = predicates.get(index).test(joinedRow);
    }
  }

  private void startNextBatch() {
    if (batch.error() != null) {
      throw SparkErrors.rethrow(batch.error());
    }
    setBatch(EvaluatedBatch.EMPTY); // Release the previous batch before the next one is allocated.
    EvaluatedBatch nextBatch = pipeline.getNextBatch();
    if (nextBatch == null) {
      isExhausted = true;
    } else {
      setBatch(nextBatch);
    }
  }

  private void setBatch(EvaluatedBatch newBatch) {
    batch = newBatch;
    resultIndex = 0;
    List<ValueVector> results = newBatch.results();
    for (int ordinal = 0; ordinal < resultCount; ordinal++) {
      resultRow.setVector(ordinal, results.isEmpty() ? null : results.get(ordinal));
    }
  }
}
