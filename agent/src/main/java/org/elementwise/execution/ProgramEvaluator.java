package org.elementwise.execution;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.types.DataType;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.dispatch.FallbackBackoff;
import org.elementwise.dispatch.TaskWorkerRegistry;
import org.elementwise.dispatch.UdfDispatcher;
import org.elementwise.expressions.CaptureError;
import org.elementwise.program.BatchExpression;
import org.elementwise.program.BatchExpression.Aggregate;
import org.elementwise.program.BatchExpression.CatalystEval;
import org.elementwise.program.BatchExpression.CommonSubexpression;
import org.elementwise.program.BatchExpression.Conditional;
import org.elementwise.program.BatchExpression.Constant;
import org.elementwise.program.BatchExpression.ExistsForAll;
import org.elementwise.program.BatchExpression.Loop;
import org.elementwise.program.BatchExpression.RightOperand;
import org.elementwise.program.BatchExpression.SequentialLambda;
import org.elementwise.program.BatchExpression.Sort;
import org.elementwise.program.BatchExpression.Transform;
import org.elementwise.program.BatchExpression.UdfCall;
import org.elementwise.program.BatchExpression.Variable;
import org.elementwise.program.BatchProgram;
import org.elementwise.python.PythonWorkerClient;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.udf.UdfMetrics;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;

/**
 * Evaluates the expressions of a {@link BatchProgram} for one partition, a vector at a time, and
 * holds the state that they keep between batches.
 *
 * <p>A <i>selection</i> is an ascending array of a batch's row IDs. A result vector has one row per
 * selected row, so it is addressed by the index into the selection, not by row ID.
 *
 * <p>A row is <i>deferred</i>, or left for a later batch, if it waits for an iterator UDF (one that
 * takes an iterator of batches, and can read ahead), or if its batch is <i>truncated</i>, that is,
 * ended early at the memory limit. {@link Deferral} stores a marker as the row's error, so code
 * that propagates errors also propagates deferrals.
 */
final class ProgramEvaluator {
  private static final int INITIAL_CHUNK_SIZE = 64;

  /**
   * The values of several expressions.
   *
   * @param indexes the indexes into the selection for which all the expressions have a value
   * @param vectors for each expression, one row per entry of {@code indexes}
   */
  record Operands(int[] indexes, List<ValueVector> vectors) {}

  final PythonWorkerConf conf;
  final UdfMetrics metrics;
  final IteratorStages stages;

  private final TaskContext task;
  private final TaskWorkerRegistry workers;
  private final int partitionIndex;
  private final IdentityHashMap<UdfCallSite, UdfCallSite> acquiredCallSites =
      new IdentityHashMap<>();
  private final IdentityHashMap<Object, Integer> slots = new IdentityHashMap<>();
  private final IdentityHashMap<CatalystEval, LazyOperandEvaluator> catalystEvaluators =
      new IdentityHashMap<>();
  private final IdentityHashMap<UdfCall, UdfCallEvaluator> callEvaluators = new IdentityHashMap<>();
  private final IdentityHashMap<Loop, AdaptiveBatchSizer> batchSizers = new IdentityHashMap<>();
  private final IdentityHashMap<SequentialLambda, FallbackBackoff> backoffs =
      new IdentityHashMap<>();

  ProgramEvaluator(BatchProgram program, UdfMetrics metrics, TaskContext task, int partitionIndex) {
    this.metrics = metrics;
    this.task = task;
    this.partitionIndex = partitionIndex;
    conf = program.workerConf();
    stages = new IteratorStages(program);
    workers = TaskWorkerRegistry.of(task);
    program.callSites().forEach(callSite -> workers.registerUdf(callSite.udf()));
  }

  /**
   * Returns the value of {@code expression} for each selected row. A row may hold an error or be
   * deferred instead. The caller must not modify the vector.
   */
  ValueVector evaluate(BatchExpression expression, ScopeBatch batch, int[] selection) {
    if (selection.length == 0) {
      return new ValueVector(expression.type(), 0);
    }
    boolean mayHaveSideEffects =
        switch (expression) {
          case CatalystEval catalystEval -> getCatalystEvaluator(catalystEval).hasSideEffects;
          case UdfCall _, Transform _, ExistsForAll _, Aggregate _, Sort _ -> true;
          default -> false;
        };
    return mayHaveSideEffects
        ? evaluateOnce(expression, getSlot(expression), batch, selection)
        : computeValues(expression, batch, selection);
  }

  /**
   * Evaluates {@code expression} at most once per row, even if the row is deferred. Reuses the
   * values that an earlier batch saved in {@code slot} of the {@link IntermediateResults}, computes
   * the others, and records all of them there.
   */
  private ValueVector evaluateOnce(
      BatchExpression expression, int slot, ScopeBatch batch, int[] selection) {
    int logSize = batch.results.getLogSize();
    PartialVector restoredValues = batch.results.findSlot(slot);
    ValueVector values;
    if (restoredValues == null) {
      values = computeValues(expression, batch, selection);
    } else {
      int[] missingIndexes =
          SelectionVectors.selectMatching(
              selection.length, index -> !restoredValues.containsRow(selection[index]));
      values = restoredValues.values.gatherRows(selection);
      IntStream.of(selection).forEach(restoredValues::removeRow);
      if (missingIndexes.length > 0) {
        values.scatterRows(
            missingIndexes,
            computeValues(
                expression, batch, SelectionVectors.narrowSelection(selection, missingIndexes)));
      }
    }
    if (Deferral.findFirstDeferred(values) == values.getRowCount()) {
      batch.results.truncateLog(logSize);
    }
    batch.results.appendToLog(slot, selection, values);
    return values;
  }

  @SuppressWarnings(
      "ReferenceEquality") // Identity with allRows is a cheap test for a full selection.
  private ValueVector computeValues(BatchExpression expression, ScopeBatch batch, int[] selection) {
    if (!(expression instanceof Variable)) {
      batch.addVectorBytes(selection.length);
    }
    return switch (expression) {
      case Variable variable -> {
        ScopeBatch scopeBatch = batch.getAncestor(variable.depth());
        int[] scopeRows = batch.getAncestorRows(variable.depth(), selection);
        ValueVector values = scopeBatch.variables.get(variable.slot());
        yield scopeRows == scopeBatch.allRows ? values : values.gatherRows(scopeRows);
      }
      case CatalystEval catalystEval ->
          getCatalystEvaluator(catalystEval).evaluate(this, batch, selection);
      case UdfCall udfCall -> getCallEvaluator(udfCall).evaluate(batch, selection);
      case Transform transform -> TransformEvaluator.evaluate(this, transform, batch, selection);
      case ExistsForAll existsForAll ->
          ExistsForAllEvaluator.evaluate(this, existsForAll, batch, selection);
      case Aggregate aggregate ->
          ArrayAggregateEvaluator.evaluate(this, aggregate, batch, selection);
      case Sort sort -> ArraySortEvaluator.evaluate(this, sort, batch, selection);
      case Conditional conditional -> evaluateConditional(conditional, batch, selection);
      case CommonSubexpression subexpression ->
          CommonSubexpressionEvaluator.evaluate(this, subexpression, batch, selection);
      case RightOperand rightOperand -> {
        ScopeBatch rightOperands =
            Objects.requireNonNull(batch.getAncestor(rightOperand.depth()).rightOperands);
        yield evaluate(
            rightOperand.value(),
            rightOperands,
            batch.getAncestorRows(rightOperand.depth(), selection));
      }
      case BatchExpression.CaptureError captureError ->
          captureErrors(evaluate(captureError.value(), batch, selection), captureError.type());
      case Constant constant -> {
        ValueVector value = new ValueVector(constant.type(), 1);
        value.setValue(0, constant.value());
        yield value.gatherRows(new int[selection.length]);
      }
    };
  }

  /**
   * Evaluates all selected rows, in as many slices as the memory limit requires. This is for values
   * that cannot be deferred to another batch, as in the middle of a sort. Only an iterator UDF can
   * still defer a row.
   */
  ValueVector evaluateWithoutTruncation(
      BatchExpression expression, ScopeBatch batch, int[] selection) {
    ValueVector results = new ValueVector(expression.type(), selection.length);
    batch.results.flushLog(_ -> true);
    for (int startIndex = 0, sliceSize = selection.length; startIndex < selection.length; ) {
      int[] rowIds =
          Arrays.copyOfRange(
              selection, startIndex, Math.min(selection.length, startIndex + sliceSize));
      int[] indexes = SelectionVectors.ofRange(startIndex, startIndex + rowIds.length);
      batch.results.removeDeferredValues(rowIds);
      int endRow =
          batch.runWithSeparateLimit(
              () -> results.replaceRows(indexes, evaluate(expression, batch, rowIds)));
      batch.results.flushLog(
          rowId -> Deferral.isDeferred(results, Arrays.binarySearch(selection, rowId)));
      int completedCount = 0;
      while (completedCount < rowIds.length
          && (rowIds[completedCount] < endRow
              || !Deferral.isDeferred(results, startIndex + completedCount))) {
        completedCount++;
      }
      startIndex += completedCount;
      sliceSize = 2 * completedCount;
    }
    return results;
  }

  /**
   * Evaluates a sort key (a part of a comparator that depends on one element only) for all rows of
   * {@code batch}, and ensures that the first {@code rowCount} rows are not truncated, so that at
   * least one array can be sorted.
   */
  ValueVector evaluateSortKey(BatchExpression expression, ScopeBatch batch, int rowCount) {
    // CommonSubexpressionEvaluator caches the same expression in slot getSlot(expression). The
    // bitwise complement is negative, so it collides with no other slot.
    int slot = ~getSlot(expression);
    ValueVector values = evaluateOnce(expression, slot, batch, batch.allRows);
    if (batch.getEndRow() >= rowCount) {
      return values;
    }
    int[] deferredRows =
        SelectionVectors.selectMatching(rowCount, rowId -> Deferral.isDeferred(values, rowId));
    ValueVector completedValues = values.gatherRows(batch.allRows);
    completedValues.replaceRows(
        deferredRows, evaluateWithoutTruncation(expression, batch, deferredRows));
    batch.results.appendToLog(slot, batch.allRows, completedValues);
    batch.increaseEndRow(rowCount);
    return completedValues;
  }

  private ValueVector evaluateConditional(
      Conditional expression, ScopeBatch batch, int[] selection) {
    ValueVector results = new ValueVector(expression.type(), selection.length);
    int[] remainingIndexes = SelectionVectors.selectAll(selection.length);
    for (int branchIndex = 0;
        branchIndex < expression.conditions().size() && remainingIndexes.length > 0;
        branchIndex++) {
      ValueVector condition =
          evaluate(
              expression.conditions().get(branchIndex),
              batch,
              SelectionVectors.narrowSelection(selection, remainingIndexes));
      int[] matchingIndexes =
          SelectionVectors.narrowSelection(
              remainingIndexes,
              SelectionVectors.selectMatching(
                  remainingIndexes.length, index -> condition.hasBooleanValue(index, true)));
      results.scatterRows(
          matchingIndexes,
          evaluate(
              expression.values().get(branchIndex),
              batch,
              SelectionVectors.narrowSelection(selection, matchingIndexes)));
      remainingIndexes =
          SelectionVectors.narrowSelection(
              remainingIndexes,
              filterRows(
                  condition,
                  index -> !condition.hasBooleanValue(index, true),
                  remainingIndexes,
                  results));
    }
    BatchExpression elseValue = expression.values().get(expression.conditions().size());
    results.scatterRows(
        remainingIndexes,
        evaluate(elseValue, batch, SelectionVectors.narrowSelection(selection, remainingIndexes)));
    return results;
  }

  /**
   * Converts each value or error to the {@code struct(value, error)} of {@link CaptureError}.
   * Deferred rows stay deferred.
   */
  private static ValueVector captureErrors(ValueVector values, DataType type) {
    ValueVector structs = new ValueVector(type, values.getRowCount());
    for (int index : SelectionVectors.selectAll(values.getRowCount())) {
      if (Deferral.isDeferred(values, index)) {
        Deferral.markDeferred(structs, index);
      } else {
        structs.setValue(index, CaptureError.capture(() -> values.getValue(index)));
      }
    }
    return structs;
  }

  /**
   * Evaluates {@code operands} from left to right, each for the rows in which no earlier operand
   * failed.
   *
   * @param stopsAtNull whether a null operand also excludes its row
   * @param results receives the errors, by index into {@code selection}
   */
  Operands evaluateOperands(
      List<BatchExpression> operands,
      ScopeBatch batch,
      int[] selection,
      boolean stopsAtNull,
      ValueVector results) {
    int[] remainingIndexes = SelectionVectors.selectAll(selection.length);
    List<ValueVector> vectors = new ArrayList<>();
    for (BatchExpression expression : operands) {
      ValueVector values =
          evaluate(
              expression, batch, SelectionVectors.narrowSelection(selection, remainingIndexes));
      vectors.add(values);
      if (stopsAtNull || values.mayHaveErrors()) {
        int[] keptIndexes =
            filterRows(
                values,
                index -> !stopsAtNull || !values.isNullAt(index),
                remainingIndexes,
                results);
        vectors.replaceAll(vector ->
            keptIndexes.length == vector.getRowCount() ? vector : vector.gatherRows(keptIndexes));
        remainingIndexes = SelectionVectors.narrowSelection(remainingIndexes, keptIndexes);
      }
    }
    return new Operands(remainingIndexes, vectors);
  }

  /**
   * Returns the indexes of {@code values} that hold no error and match {@code predicate}. An error
   * at index {@code i} is copied to row {@code resultRows[i]} of {@code results}.
   */
  static int[] filterRows(
      ValueVector values, IntPredicate predicate, int[] resultRows, ValueVector results) {
    return SelectionVectors.selectMatching(
        values.getRowCount(),
        index -> {
          Throwable error = values.getError(index);
          if (error != null) {
            results.setError(resultRows[index], error);
          }
          return error == null && predicate.test(index);
        });
  }

  void throwIfCancelled() {
    task.killTaskIfInterrupted();
  }

  /**
   * Returns the slot in {@link IntermediateResults} for {@code key}, which is compared by identity.
   */
  int getSlot(Object key) {
    return slots.computeIfAbsent(key, _ -> slots.size());
  }

  LazyOperandEvaluator getCatalystEvaluator(CatalystEval expression) {
    return catalystEvaluators.computeIfAbsent(
        expression, _ -> new LazyOperandEvaluator(expression, partitionIndex));
  }

  UdfCallEvaluator getCallEvaluator(UdfCall expression) {
    return callEvaluators.computeIfAbsent(expression, _ -> new UdfCallEvaluator(this, expression));
  }

  Collection<UdfCallEvaluator> getCallEvaluators() {
    return callEvaluators.values();
  }

  /**
   * Returns the sizer for the chunks of {@code loop}, which are its batches of elements. If a loop
   * without nested lambdas calls a UDF that depends on batch boundaries, as a pandas UDF does, its
   * chunks start at the full batch size, as batches do in stock Spark.
   */
  AdaptiveBatchSizer getBatchSizer(Loop loop) {
    return batchSizers.computeIfAbsent(
        loop,
        _ -> {
          boolean startsFull =
              loop.isInnermost() && loop.callSites().stream().anyMatch(UdfCallSite::dependsOnBatch);
          return new AdaptiveBatchSizer(
              startsFull ? conf.batchSize() : INITIAL_CHUNK_SIZE, conf.batchSize());
        });
  }

  FallbackBackoff getBackoff(SequentialLambda lambda) {
    return backoffs.computeIfAbsent(lambda, _ -> new FallbackBackoff());
  }

  /**
   * Returns the instance of {@code callSite} that identifies this partition's state in the Python
   * worker, such as an iterator UDF's iterator. One task may evaluate several partitions.
   */
  UdfCallSite getAcquiredCallSite(UdfCallSite callSite) {
    return acquiredCallSites.computeIfAbsent(callSite, workers::acquireCallSite);
  }

  /**
   * Releases the call sites that {@link #getAcquiredCallSite} reserved. Throws any error that an
   * iterator UDF raises after its last result.
   */
  void finishPartition() {
    acquiredCallSites.values().forEach(workers::finishCallSite);
  }

  UdfDispatcher getDispatcher(UdfCallSite callSite) {
    return workers.getDispatcher(getAcquiredCallSite(callSite), conf);
  }

  PythonWorkerClient getWorker(UdfCallSite callSite) {
    return workers.getWorker(callSite, conf);
  }
}
