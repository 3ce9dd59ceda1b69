package org.elementwise.execution;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.program.BatchExpression.UdfCall;
import org.elementwise.python.BufferedResultHandle;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;

/**
 * Evaluates one Python UDF call expression for a batch of rows, in requests of bounded size.
 *
 * <p>The Python worker buffers a result that does not fit in the response, and every result of an
 * iterator UDF (one that takes an iterator of batches). The JVM then receives only the result's
 * sequence number, by which it fetches the result later. If a row is <i>deferred</i> to a later
 * batch (see {@link Deferral}), that number is saved with it, so that the call is never repeated.
 */
final class UdfCallEvaluator {

  private static final long NO_SEQUENCE_NUMBER = -1;

  /**
   * The buffered results before {@code endSequenceNumber}, all of which belong to the first {@code
   * inputRowCount} input rows.
   */
  private record ResultRange(long inputRowCount, long endSequenceNumber) {}

  private final ProgramEvaluator evaluator;
  private final UdfCall expression;
  private final UdfCallSite callSite;
  private final int sequenceNumberSlot;
  private final int stage;
  private final Deque<ResultRange> unreleasedRanges = new ArrayDeque<>();

  /** The highest sequence number received so far, plus 1. */
  private long endSequenceNumber;

  /** The end of the last range that was added to {@link #unreleasedRanges}. */
  private long lastRangeEnd;

  /** The result for which the iterator UDF needs more input, or {@link #NO_SEQUENCE_NUMBER}. */
  private long awaitedSequenceNumber = NO_SEQUENCE_NUMBER;

  UdfCallEvaluator(ProgramEvaluator evaluator, UdfCall expression) {
    this.evaluator = evaluator;
    this.expression = expression;
    callSite = evaluator.getAcquiredCallSite(expression.callSite());
    sequenceNumberSlot = evaluator.getSlot(this);
    stage = evaluator.stages.findStage(expression);
  }

  ValueVector evaluate(ScopeBatch batch, int[] selection) {
    PartialVector restoredSequenceNumbers = batch.results.findSlot(sequenceNumberSlot);
    int[] uncalledRows =
        restoredSequenceNumbers == null
            ? selection
            : IntStream.of(selection)
                .filter(rowId -> !restoredSequenceNumbers.containsRow(rowId))
                .toArray();
    ValueVector callResults = callUdf(batch, uncalledRows);
    PartialVector sequenceNumbers = batch.results.findSlot(sequenceNumberSlot);
    if (sequenceNumbers == null) {
      return callResults;
    }
    ValueVector results = callResults.newVectorOfSameType(selection.length);
    for (int index = 0, callIndex = 0; callIndex < uncalledRows.length; index++) {
      if (selection[index] == uncalledRows[callIndex]) {
        if (!sequenceNumbers.containsRow(selection[index])) {
          results.copyRow(index, callResults, callIndex);
        }
        callIndex++;
      }
    }
    int[] bufferedIndexes =
        SelectionVectors.selectMatching(
            selection.length, index -> sequenceNumbers.containsRow(selection[index]));
    results.scatterRows(
        bufferedIndexes,
        fetchResults(
            batch, SelectionVectors.narrowSelection(selection, bufferedIndexes), sequenceNumbers));
    return results;
  }

  /**
   * Evaluates the arguments and calls the UDF. A row whose result is buffered has no valid value in
   * the returned vector.
   */
  private ValueVector callUdf(ScopeBatch batch, int[] selection) {
    int logSize = batch.results.getLogSize();
    ValueVector results = new ValueVector(expression.type(), selection.length);
    ProgramEvaluator.Operands arguments =
        evaluator.evaluateOperands(expression.arguments(), batch, selection, false, results);
    int[] indexes = arguments.indexes();
    int[] rowIds = SelectionVectors.narrowSelection(selection, indexes);
    int maxRowCount = evaluator.conf.batchSize();
    Throwable fatalError = null;
    int startIndex = 0;
    while (fatalError == null) {
      int activeRowCount =
          countActiveRows(batch, rowIds, evaluator.stages.getFirstRowBlockedBefore(expression));
      if (startIndex >= activeRowCount) {
        break;
      }
      int endIndex =
          findRequestEnd(
              arguments.vectors(), startIndex, Math.min(activeRowCount, startIndex + maxRowCount));
      ValueVector response = sendRequest(batch, rowIds, arguments.vectors(), startIndex, endIndex);
      if (response.getRowCount() == selection.length) {
        results = response;
      } else {
        results.scatterRows(
            Arrays.copyOfRange(indexes, startIndex, startIndex + response.getRowCount()), response);
      }
      fatalError =
          expression.isSpeculative() ? null : response.findFirstError(0, response.getRowCount());
      // After a partial response, avoid sending many arguments that the worker will not use.
      maxRowCount =
          Math.min(
              evaluator.conf.batchSize(),
              response.getRowCount() < endIndex - startIndex
                  ? 2 * response.getRowCount()
                  : 2 * maxRowCount);
      startIndex += response.getRowCount();
    }
    for (; startIndex < indexes.length; startIndex++) {
      if (fatalError != null) {
        // Spark's row-by-row evaluation would have failed the query before reaching this row.
        results.setError(indexes[startIndex], fatalError);
      } else {
        Deferral.markDeferred(results, indexes[startIndex]);
      }
    }
    if (Deferral.findFirstDeferred(results) == results.getRowCount()) {
      batch.results.truncateLog(logSize);
    }
    return results;
  }

  /**
   * Returns the number of leading {@code rowIds} that are not truncated (left for a later batch at
   * the memory limit), and whose input row precedes {@code blockedInputRow}, the first that waits
   * for an iterator UDF.
   */
  private static int countActiveRows(ScopeBatch batch, int[] rowIds, int blockedInputRow) {
    int rowCount = SelectionVectors.countRowsBefore(rowIds, batch.getEndRow());
    while (rowCount > 0 && batch.getInputRow(rowIds[rowCount - 1]) >= blockedInputRow) {
      rowCount--;
    }
    return rowCount;
  }

  /**
   * Returns the index, at most {@code endIndex}, at which the arguments from {@code startIndex} on
   * reach the size limit of a request. The request has at least one row.
   */
  private int findRequestEnd(List<ValueVector> arguments, int startIndex, int endIndex) {
    long maxBytes = getMaxRequestBytes();
    ValueVector[] objectVectors =
        arguments.stream().filter(vector -> !vector.isPrimitive()).toArray(ValueVector[]::new);
    long primitiveBytes = (long) Long.BYTES * (arguments.size() - objectVectors.length);
    if (objectVectors.length == 0 && primitiveBytes * (endIndex - startIndex) <= maxBytes) {
      return endIndex;
    }
    boolean sendsRepeatedValues =
        callSite.conversionMode() == UdfCallSite.ConversionMode.VECTORIZED;
    long byteCount = 0;
    for (int index = startIndex; index < endIndex; index++) {
      byteCount += primitiveBytes;
      for (ValueVector vector : objectVectors) {
        if (sendsRepeatedValues || index == startIndex || !vector.repeatsPreviousObject(index)) {
          byteCount += ValueSizeEstimator.estimateSerializedBytes(vector.getObject(index));
        }
      }
      if (byteCount >= maxBytes) {
        return index + 1;
      }
    }
    return endIndex;
  }

  private long getMaxRequestBytes() {
    if (!callSite.dependsOnBatch()) {
      return MemoryLimits.MAX_REQUEST_BYTES;
    }
    return callSite.udf().isTopLevel()
        ? MemoryLimits.MAX_ARROW_BATCH_BYTES
        : Math.min(MemoryLimits.MAX_REQUEST_BYTES, evaluator.conf.maxBatchBytes());
  }

  /**
   * Calls the UDF for the rows in [{@code startIndex}, {@code endIndex}). The response covers only
   * a prefix of them if the results are large or a call fails.
   */
  private ValueVector sendRequest(
      ScopeBatch batch, int[] rowIds, List<ValueVector> arguments, int startIndex, int endIndex) {
    List<ValueVector> slices =
        arguments.stream().map(vector -> vector.sliceRows(startIndex, endIndex)).toList();
    if (stage != IteratorStages.NO_STAGE) {
      long firstSequenceNumber =
          evaluator
              .getWorker(callSite)
              .submitBatch(callSite, slices, endIndex - startIndex, evaluator.metrics);
      IntStream.range(startIndex, endIndex)
          .forEach(index ->
              storeSequenceNumber(batch, rowIds[index], firstSequenceNumber + index - startIndex));
      return new ValueVector(expression.type(), endIndex - startIndex);
    }
    ValueVector response =
        evaluator
            .getDispatcher(expression.callSite())
            .callUdf(
                slices,
                endIndex - startIndex,
                expression.isSpeculative(),
                index -> batch.getElementPath(rowIds[startIndex + index]),
                evaluator.metrics);
    for (int index = 0; response.mayHaveErrors() && index < response.getRowCount(); index++) {
      if (response.getError(index) instanceof BufferedResultHandle handle) {
        storeSequenceNumber(batch, rowIds[startIndex + index], handle.sequenceNumber);
        response.clearError(index);
      }
    }
    batch.retainValues(response, rowIds, startIndex);
    return response;
  }

  private void storeSequenceNumber(ScopeBatch batch, int rowId, long sequenceNumber) {
    PartialVector sequenceNumbers =
        batch.results.getOrCreateSlot(sequenceNumberSlot, DataTypes.LongType);
    sequenceNumbers.markPresent(rowId);
    sequenceNumbers.values.setBits(rowId, sequenceNumber);
    endSequenceNumber = sequenceNumber + 1;
  }

  /**
   * Fetches the buffered results of {@code rowIds} from the worker. Defers the rows whose results
   * do not exist yet or exceed the memory limit.
   */
  private ValueVector fetchResults(ScopeBatch batch, int[] rowIds, PartialVector sequenceNumbers) {
    ValueVector results = new ValueVector(expression.type(), rowIds.length);
    long[] sequenceNumberByRow = sequenceNumbers.values.getBitsArray();
    int startIndex = 0;
    while (true) {
      int activeRowCount =
          countActiveRows(batch, rowIds, evaluator.stages.getFirstRowBlockedAtStage(stage));
      if (startIndex >= activeRowCount) {
        break;
      }
      int firstIndex = startIndex;
      long firstSequenceNumber = sequenceNumberByRow[rowIds[firstIndex]];
      int consecutiveCount = 1;
      while (firstIndex + consecutiveCount < activeRowCount
          && sequenceNumberByRow[rowIds[firstIndex + consecutiveCount]]
              == firstSequenceNumber + consecutiveCount) {
        consecutiveCount++;
      }
      ValueVector response =
          evaluator
              .getWorker(callSite)
              .fetchResults(
                  callSite,
                  firstSequenceNumber,
                  consecutiveCount,
                  index -> batch.getElementPath(rowIds[firstIndex + index]),
                  evaluator.metrics);
      if (response.getRowCount() == 0) {
        awaitedSequenceNumber = firstSequenceNumber;
        evaluator.stages.blockRows(stage, batch.getInputRow(rowIds[firstIndex]));
      }
      startIndex += response.getRowCount();
      results.scatterRows(SelectionVectors.ofRange(firstIndex, startIndex), response);
      Arrays.stream(rowIds, firstIndex, startIndex).forEach(sequenceNumbers::removeRow);
      batch.retainValues(response, rowIds, firstIndex);
    }
    IntStream.range(startIndex, rowIds.length)
        .forEach(index -> Deferral.markDeferred(results, index));
    return results;
  }

  /**
   * Returns true if the iterator UDF needs more input before the rows that wait for its results can
   * continue.
   */
  boolean isWaitingForInput() {
    if (awaitedSequenceNumber != NO_SEQUENCE_NUMBER
        && evaluator
            .getWorker(callSite)
            .pollResult(callSite, awaitedSequenceNumber, evaluator.metrics)) {
      awaitedSequenceNumber = NO_SEQUENCE_NUMBER;
    }
    return awaitedSequenceNumber != NO_SEQUENCE_NUMBER;
  }

  void endInput() {
    evaluator.getWorker(callSite).endInput(callSite);
  }

  /**
   * Lets the worker drop buffered results that will never be fetched, such as those after the
   * element at which {@code exists} short-circuits. Call it after each batch.
   *
   * @param readRowCount the number of the partition's input rows that have been read
   * @param finishedRowCount the number of those rows that are finished
   */
  void releaseResults(long readRowCount, long finishedRowCount) {
    if (endSequenceNumber > lastRangeEnd) {
      unreleasedRanges.add(new ResultRange(readRowCount, endSequenceNumber));
      lastRangeEnd = endSequenceNumber;
    }
    ResultRange releasedRange = null;
    while (!unreleasedRanges.isEmpty()
        && unreleasedRanges.getFirst().inputRowCount() <= finishedRowCount) {
      releasedRange = unreleasedRanges.removeFirst();
    }
    if (releasedRange != null) {
      evaluator.getWorker(callSite).releaseResults(callSite, releasedRange.endSequenceNumber());
    }
  }
}
