package org.elementwise.execution;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.elementwise.program.BatchExpression;
import org.elementwise.program.BatchExpression.Aggregate;
import org.elementwise.program.BatchExpression.CatalystEval;
import org.elementwise.program.BatchExpression.UdfCall;
import org.elementwise.program.BatchProgram;
import org.elementwise.shims.SparkErrors;
import org.elementwise.util.ExpressionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Treats a program's iterator UDF calls as the stages of a pipeline, numbered in evaluation order,
 * and tracks which input rows of the current batch each one blocks. An iterator UDF takes an
 * iterator of batches and yields their results, so it can read ahead. These stages are unrelated to
 * those of Spark's scheduler.
 *
 * <p>A row is <i>blocked</i> at a stage if that UDF reads more input before it yields the row's
 * result. All later rows are then blocked there too. They still submit their input to that stage,
 * but do not enter a later stage or evaluate a later stateful expression such as {@code rand}, both
 * of which must receive the rows in order.
 *
 * <p>A UDF in a merge function or a comparator is not a stage, because its next input depends on
 * its previous output.
 */
final class IteratorStages {
  static final int NO_STAGE = -1;
  static final int NO_ROW = Integer.MAX_VALUE;

  private final List<UdfCall> udfCalls = new ArrayList<>();

  /**
   * For each iterator UDF call, and each stateful expression or lambda, the number of stages before
   * it.
   */
  private final IdentityHashMap<Object, Integer> precedingStageCounts = new IdentityHashMap<>();

  /** For each stage, the first input row that it or an earlier stage blocks. */
  private final int[] firstBlockedRows;

  private int sourceStage = NO_STAGE;

  IteratorStages(BatchProgram program) {
    if (program.callSites().stream().anyMatch(callSite -> callSite.udf().isIterator())) {
      Set<BatchExpression> visitedExpressions = Collections.newSetFromMap(new IdentityHashMap<>());
      program.conditions().forEach(expression -> numberStages(expression, visitedExpressions));
      program.results().forEach(expression -> numberStages(expression, visitedExpressions));
    }
    firstBlockedRows = new int[udfCalls.size()];
  }

  private void numberStages(BatchExpression expression, Set<BatchExpression> visitedExpressions) {
    if (!visitedExpressions.add(expression)) {
      return;
    }
    expression.listEagerChildren().forEach(child -> numberStages(child, visitedExpressions));
    if (expression instanceof UdfCall call && call.callSite().udf().isIterator()) {
      precedingStageCounts.put(call, udfCalls.size());
      udfCalls.add(call);
    } else if (isStateful(expression)) {
      precedingStageCounts.put(expression, udfCalls.size());
    }
    expression
        .findSequentialLambda()
        .filter(lambda -> containsStateful(lambda.body()))
        .ifPresent(lambda -> precedingStageCounts.put(lambda, udfCalls.size()));
    if (expression instanceof Aggregate aggregate) {
      numberStages(aggregate.finish(), visitedExpressions);
    }
  }

  private static boolean isStateful(BatchExpression expression) {
    return expression instanceof CatalystEval catalystEval
        && ExpressionUtils.containsStatefulNondeterministic(catalystEval.residualExpression());
  }

  private static boolean containsStateful(BatchExpression expression) {
    return isStateful(expression)
        || expression.listEagerChildren().stream().anyMatch(IteratorStages::containsStateful)
        || expression
            .findSequentialLambda()
            .filter(lambda -> containsStateful(lambda.body()))
            .isPresent()
        || (expression instanceof Aggregate aggregate && containsStateful(aggregate.finish()));
  }

  int getStageCount() {
    return udfCalls.size();
  }

  UdfCall getUdfCall(int stage) {
    return udfCalls.get(stage);
  }

  /** Returns the stage of {@code call}, or {@link #NO_STAGE} if it is not one. */
  int findStage(UdfCall call) {
    return precedingStageCounts.getOrDefault(call, NO_STAGE);
  }

  /**
   * Resets the blocked rows for a new batch.
   *
   * @param sourceStage the stage at which the batch's rows were blocked, or {@link #NO_STAGE}
   * @param waitingStage the first stage after {@code sourceStage} at which rows of earlier batches
   *     are still blocked, or {@link #NO_STAGE}. That stage blocks the whole batch.
   */
  void startBatch(int sourceStage, int waitingStage) {
    this.sourceStage = sourceStage;
    Arrays.fill(firstBlockedRows, NO_ROW);
    if (waitingStage != NO_STAGE) {
      blockRows(waitingStage, 0);
    }
  }

  /**
   * Blocks the input rows from {@code firstInputRow} on at {@code stage} and all later stages.
   * Throws if the rows were already past {@code stage}, since the pipeline could not keep them in
   * order.
   */
  void blockRows(int stage, int firstInputRow) {
    if (stage < sourceStage) {
      throw SparkErrors.rethrow(
          SparkErrors.createPythonException(
              "The iterator UDFs "
                  + udfCalls.get(stage).callSite().udf().name()
                  + " and "
                  + udfCalls.get(sourceStage).callSite().udf().name()
                  + " both read ahead, and are operands of a function that does not evaluate its"
                  + " operands from left to right. Compute one of them in a separate transform."));
    }
    for (int laterStage = stage; laterStage < firstBlockedRows.length; laterStage++) {
      firstBlockedRows[laterStage] = Math.min(firstBlockedRows[laterStage], firstInputRow);
    }
  }

  /** Returns the first input row that is blocked at or before {@code stage}, or {@link #NO_ROW}. */
  int getFirstRowBlockedAtStage(int stage) {
    return stage == NO_STAGE ? NO_ROW : firstBlockedRows[stage];
  }

  /**
   * Returns the first input row for which {@code expressionOrLambda} must not be evaluated, because
   * a preceding stage blocks the row, or {@link #NO_ROW}.
   */
  int getFirstRowBlockedBefore(@Nullable Object expressionOrLambda) {
    return udfCalls.isEmpty()
        ? NO_ROW
        : getFirstRowBlockedAtStage(precedingStageCounts.getOrDefault(expressionOrLambda, 0) - 1);
  }
}
