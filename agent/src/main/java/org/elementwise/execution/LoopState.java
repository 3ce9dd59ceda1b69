package org.elementwise.execution;

import java.util.List;
import java.util.function.IntFunction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.program.BatchExpression.Loop;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * The state of one evaluation of a higher-order function for a batch: the result of each
 * collection, and how many of its elements are processed. Collections are indexed in row order,
 * omitting the rows whose collection is null or an error.
 *
 * <p>{@link ChunkedLoop} processes the elements in <i>chunks</i>, which are batches of bounded
 * size. It may stop before a collection has its result, because of the memory limit or because an
 * iterator UDF (one that takes an iterator of batches) needs more input. {@link
 * #completeEvaluation} then <i>defers</i> the collection to a later batch. Its {@link LoopProgress}
 * is stored in {@link #outerBatch}, and the next evaluation of that row resumes from it.
 */
final class LoopState {
  final FlattenedCollections collections;

  /** The batch in which the higher-order function itself is evaluated. */
  final ScopeBatch outerBatch;

  /** Each collection's row in the outer batch. */
  final int[] outerRows;

  /** For each collection, the index of the next element to put in a chunk. */
  final int[] nextIndexes;

  /**
   * For each collection, the number of leading elements that its result includes. It is less than
   * the entry in {@link #nextIndexes} while an element waits for the result of an iterator UDF.
   */
  final int[] consumedCounts;

  private final ValueVector results;

  /** Each collection's row in {@link #results}. */
  private final int[] resultIndexes;

  private final @Nullable LoopProgress[] progresses;
  private final int progressSlot;

  LoopState(
      ProgramEvaluator evaluator,
      Loop loop,
      DataType resultType,
      ScopeBatch outerBatch,
      int[] selection) {
    this.outerBatch = outerBatch;
    results = new ValueVector(resultType, selection.length);
    ProgramEvaluator.Operands operands =
        evaluator.evaluateOperands(loop.collections(), outerBatch, selection, true, results);
    collections = new FlattenedCollections(operands.vectors());
    resultIndexes = operands.indexes();
    outerRows = SelectionVectors.narrowSelection(selection, resultIndexes);
    nextIndexes = new int[outerRows.length];
    consumedCounts = new int[outerRows.length];
    progresses = new LoopProgress[outerRows.length];
    progressSlot = evaluator.getSlot(loop);
    PartialVector savedProgresses = outerBatch.results.findSlot(progressSlot);
    for (int collectionIndex = 0;
        savedProgresses != null && collectionIndex < outerRows.length;
        collectionIndex++) {
      if (savedProgresses.values.getObject(outerRows[collectionIndex])
          instanceof LoopProgress progress) {
        savedProgresses.removeRow(outerRows[collectionIndex]);
        progresses[collectionIndex] = progress;
        nextIndexes[collectionIndex] = consumedCounts[collectionIndex] = progress.consumedCount;
      }
    }
  }

  @Nullable LoopProgress findProgress(int collectionIndex) {
    return progresses[collectionIndex];
  }

  LoopProgress getOrCreateProgress(int collectionIndex) {
    LoopProgress progress = progresses[collectionIndex];
    if (progress == null) {
      progress = progresses[collectionIndex] = new LoopProgress();
    }
    return progress;
  }

  boolean isFullyConsumed(int collectionIndex) {
    return consumedCounts[collectionIndex] == collections.getSize(collectionIndex);
  }

  /**
   * Returns true if the collection has an element that is in no chunk yet, and its outer row is not
   * truncated, that is, left for a later batch at the memory limit.
   */
  boolean hasNextElement(int collectionIndex) {
    return nextIndexes[collectionIndex] < collections.getSize(collectionIndex)
        && !outerBatch.isTruncatedAt(outerRows[collectionIndex]);
  }

  @Nullable Object getResult(int collectionIndex) {
    return results.getValue(resultIndexes[collectionIndex]);
  }

  /** Sets a result that a later element may replace. */
  void setInterimResult(int collectionIndex, @Nullable Object result) {
    results.setValue(resultIndexes[collectionIndex], result);
  }

  /** Sets the result, and skips the collection's remaining elements. */
  void finishCollection(int collectionIndex, @Nullable Object result) {
    skipRemainingElements(collectionIndex);
    setInterimResult(collectionIndex, result);
  }

  void failCollection(int collectionIndex, Throwable error) {
    skipRemainingElements(collectionIndex);
    results.setError(resultIndexes[collectionIndex], error);
  }

  /** Defers the collection to a later evaluation of its outer row. */
  void deferCollection(int collectionIndex) {
    nextIndexes[collectionIndex] = collections.getSize(collectionIndex);
    Deferral.markDeferred(results, resultIndexes[collectionIndex]);
  }

  /**
   * Returns true if the collection has failed or is deferred. {@link Deferral} stores its marker as
   * an error, so one test covers both.
   */
  boolean isFailedOrDeferred(int collectionIndex) {
    return results.getError(resultIndexes[collectionIndex]) != null;
  }

  void setResults(int[] collectionIndexes, ValueVector values) {
    results.scatterRows(SelectionVectors.gatherRowIds(resultIndexes, collectionIndexes), values);
  }

  /**
   * Returns the element index of each enclosing higher-order function at this collection, outermost
   * first, for error messages.
   */
  List<Integer> getElementPath(int collectionIndex) {
    return outerBatch.getElementPath(outerRows[collectionIndex]);
  }

  /**
   * Defers the unfinished collections, and returns the result for each selected row.
   *
   * @param getFunctionState maps a collection index to its {@link LoopProgress#functionState}
   */
  ValueVector completeEvaluation(IntFunction<@Nullable Object> getFunctionState) {
    for (int collectionIndex = 0; collectionIndex < outerRows.length; collectionIndex++) {
      if (isFullyConsumed(collectionIndex)
          && !Deferral.isDeferred(results, resultIndexes[collectionIndex])) {
        continue;
      }
      if (progresses[collectionIndex] != null || consumedCounts[collectionIndex] > 0) {
        LoopProgress progress = getOrCreateProgress(collectionIndex);
        progress.consumedCount = consumedCounts[collectionIndex];
        progress.functionState = getFunctionState.apply(collectionIndex);
        PartialVector savedProgresses =
            outerBatch.results.getOrCreateSlot(progressSlot, DataTypes.NullType);
        savedProgresses.markPresent(outerRows[collectionIndex]);
        savedProgresses.values.setValue(outerRows[collectionIndex], progress);
      }
      deferCollection(collectionIndex);
    }
    return results;
  }

  private void skipRemainingElements(int collectionIndex) {
    nextIndexes[collectionIndex] =
        consumedCounts[collectionIndex] = collections.getSize(collectionIndex);
    progresses[collectionIndex] = null;
  }
}
