package org.elementwise.execution;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskKilledException;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.program.BatchExpression.Replay;
import org.elementwise.program.BatchExpression.Sort;
import org.elementwise.python.ReplayRequest;
import org.elementwise.shims.SparkErrors;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;

/**
 * Evaluates {@code array_sort}. An instance sorts the arrays of one {@link ElementChunk}, a batch
 * with one row per element and one <i>segment</i> of rows per array. It computes a permutation of
 * those rows in one of three ways:
 *
 * <ul>
 *   <li>Row at a time in the JVM, if the comparator calls no UDF or only UDFs compiled to JVM
 *       bytecode.
 *   <li>By replay: the Python worker runs the whole sort. See {@link ReplayExecutor}.
 *   <li>In lock-step: the next comparisons of all arrays form one batch. See {@link
 *       BatchedMergeSort}.
 * </ul>
 */
final class ArraySortEvaluator {
  private final ProgramEvaluator evaluator;
  private final Sort expression;
  private final LoopState state;
  private final ElementChunk chunk;
  private final ScopeBatch batch;

  private ArraySortEvaluator(
      ProgramEvaluator evaluator, Sort expression, LoopState state, ElementChunk chunk) {
    this.evaluator = evaluator;
    this.expression = expression;
    this.state = state;
    this.chunk = chunk;
    batch = chunk.batch();
  }

  static ValueVector evaluate(
      ProgramEvaluator evaluator, Sort expression, ScopeBatch batch, int[] selection) {
    LoopState state =
        new LoopState(evaluator, expression.loop(), expression.type(), batch, selection);
    for (int collectionIndex = 0;
        collectionIndex < state.collections.getCollectionCount();
        collectionIndex++) {
      if (state.collections.getSize(collectionIndex) < 2) {
        state.finishCollection(collectionIndex, state.collections.getArray(0, collectionIndex));
      }
    }
    boolean prefersReplay =
        expression.comparator() instanceof Replay replay
            && ReplayExecutor.isPreferred(evaluator, replay, state.collections);
    new ChunkedLoop(evaluator, expression.loop(), state, expression.comparator())
        .runPassWithoutSplitting(chunk ->
            new ArraySortEvaluator(evaluator, expression, state, chunk).sortArrays(prefersReplay));
    return state.completeEvaluation(_ -> null);
  }

  /** Sets the result of each array in the chunk, and returns the results' total size in bytes. */
  private long sortArrays(boolean prefersReplay) {
    int[] permutation =
        sortRowAtATime()
            .or(() -> prefersReplay ? sortByReplay() : Optional.empty())
            .orElseGet(() -> BatchedMergeSort.sortSegments(chunk, this::comparePairs));
    ValueVector sortedElements = batch.variables.get(0).gatherRows(permutation);
    for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
      int collectionIndex = chunk.collectionIndexes()[segmentIndex];
      if (!state.isFailedOrDeferred(collectionIndex)) {
        state.finishCollection(
            collectionIndex,
            sortedElements.toArrayData(
                chunk.startRows()[segmentIndex], chunk.startRows()[segmentIndex + 1]));
      }
    }
    return sortedElements.estimateSizeInBytes(
        sortedElements.getRowCount(), ValueSizeEstimator::estimateHeapBytes);
  }

  /**
   * Sorts with {@code Arrays.sort}, as Spark does. Returns empty if the comparator cannot be
   * evaluated row at a time.
   */
  private Optional<int[]> sortRowAtATime() {
    if (!RowAtATimeEvaluator.canEvaluate(evaluator, expression.comparator(), chunk.getRowCount())) {
      return Optional.empty();
    }
    Integer[] permutation = IntStream.of(chunk.selectRows()).boxed().toArray(Integer[]::new);
    ValueVector result = new ValueVector(DataTypes.IntegerType, 1);
    Consumer<RowAtATimeEvaluator> sortSegments =
        rowEvaluator -> {
          if (batch.getEndRow() < chunk.getRowCount()) {
            // The values that the comparator reads did not all fit in the memory limit.
            throw new RowAtATimeEvaluator.FallbackException();
          }
          Comparator<Integer> comparator =
              (leftRow, rightRow) -> {
                rowEvaluator.compareRows(leftRow, rightRow);
                return getSign(result, 0, leftRow, rightRow);
              };
          IntStream.range(0, chunk.segmentCount())
              .forEach(segmentIndex -> sortSegment(segmentIndex, permutation, comparator));
        };
    return RowAtATimeEvaluator.tryEvaluate(
            evaluator, expression.comparator(), batch, result, sortSegments)
        ? Optional.of(Stream.of(permutation).mapToInt(Integer::intValue).toArray())
        : Optional.empty();
  }

  private void sortSegment(
      int segmentIndex, Integer[] permutation, Comparator<Integer> comparator) {
    try {
      Arrays.sort(
          permutation,
          chunk.startRows()[segmentIndex],
          chunk.startRows()[segmentIndex + 1],
          comparator);
    } catch (RowAtATimeEvaluator.FallbackException | TaskKilledException e) {
      throw e;
    } catch (Exception error) {
      state.failCollection(chunk.collectionIndexes()[segmentIndex], error);
    }
  }

  private Optional<int[]> sortByReplay() {
    return ReplayExecutor.replaySort(evaluator, (Replay) expression.comparator(), state, chunk)
        .map(this::concatenatePermutations);
  }

  /**
   * Returns the chunk's permutation, given the sorted row IDs or the error of each segment in
   * {@code permutations}.
   */
  private int[] concatenatePermutations(ValueVector permutations) {
    int[] permutation = chunk.selectRows().clone();
    for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
      Throwable error = permutations.getError(segmentIndex);
      if (error instanceof ReplayRequest.NullComparatorResultException nullResult) {
        error = createNullResultError(nullResult.leftRowId, nullResult.rightRowId);
      }
      if (error != null) {
        state.failCollection(chunk.collectionIndexes()[segmentIndex], error);
      } else if (permutations.getObject(segmentIndex) instanceof ArrayData sortedRows) {
        for (int index = 0; index < chunk.getSegmentLength(segmentIndex); index++) {
          permutation[chunk.startRows()[segmentIndex] + index] = sortedRows.getInt(index);
        }
      }
    }
    return permutation;
  }

  private int[] comparePairs(int[] segmentIndexes, int[] leftRows, int[] rightRows) {
    ScopeBatch pairBatch = batch.createChild(leftRows);
    pairBatch.rightOperands = batch.createChild(rightRows);
    ValueVector results =
        evaluator.evaluateWithoutTruncation(
            expression.comparator().body(), pairBatch, pairBatch.allRows);
    int[] signs = new int[segmentIndexes.length];
    for (int pairIndex = 0; pairIndex < signs.length; pairIndex++) {
      int collectionIndex = chunk.collectionIndexes()[segmentIndexes[pairIndex]];
      try {
        signs[pairIndex] =
            state.isFailedOrDeferred(collectionIndex)
                ? BatchedMergeSort.COMPARISON_FAILED
                : getSign(results, pairIndex, leftRows[pairIndex], rightRows[pairIndex]);
      } catch (Exception error) {
        state.failCollection(collectionIndex, error);
        signs[pairIndex] = BatchedMergeSort.COMPARISON_FAILED;
      }
    }
    return signs;
  }

  /**
   * Returns the sign of the comparator's result at {@code index}. Throws if that result is an
   * error, or is null and Spark does not allow null.
   */
  private int getSign(ValueVector results, int index, int leftRow, int rightRow) {
    if (!results.isNullAt(index)) {
      return Long.signum(results.getBitsArray()[index]);
    }
    if (results.getValue(index) == null && expression.nullComparisonError() != null) {
      throw SparkErrors.rethrow(createNullResultError(leftRow, rightRow));
    }
    return 0;
  }

  /**
   * Returns Spark's own error for a null comparator result, by letting Spark sort the two elements.
   * They are swapped because {@code Arrays.sort} passes the second element as the left operand.
   */
  private Exception createNullResultError(int leftRow, int rightRow) {
    ArrayData elements =
        batch.variables.get(0).gatherRows(new int[] {rightRow, leftRow}).toArrayData(0, 2);
    return SparkErrors.evaluateExpectingError(
        Objects.requireNonNull(expression.nullComparisonError()),
        new GenericInternalRow(new Object[] {elements}));
  }
}
