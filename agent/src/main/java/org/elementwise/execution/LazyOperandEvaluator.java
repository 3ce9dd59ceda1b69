package org.elementwise.execution;

import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.elementwise.expressions.LazyOperand;
import org.elementwise.program.BatchExpression.CatalystEval;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;
import org.elementwise.vector.VectorBackedRow;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a {@link CatalystEval}: a Catalyst expression whose operands are computed in batches,
 * but only for the rows in which Spark's code reads them. This preserves short-circuiting, as in
 * {@code a AND f(x)}.
 *
 * <p>An operand that is not computed yet reads as null. The expression reads it as {@code
 * coalesce(operand, LazyOperand)}, so Spark's code then evaluates the {@link LazyOperand}, which
 * requests the operand by calling {@link #accept}. The evaluator computes the operand for all rows
 * that requested it, and then evaluates the expression again for those rows.
 *
 * <p>An operand's value is <i>deferred</i> if its row is left for a later batch (see {@link
 * Deferral}). The result for a row that reads such a value is deferred too.
 */
final class LazyOperandEvaluator implements IntConsumer {
  private static final int NO_OPERAND = -1;

  final boolean hasSideEffects;

  private final CatalystEval expression;
  private final VectorBackedRow operandRow;
  private final CatalystExpressionRunner runner;
  private final int operandCount;

  private int requestedOrdinal = NO_OPERAND;
  private boolean hasDeferredOperand;

  LazyOperandEvaluator(CatalystEval expression, int partitionIndex) {
    this.expression = expression;
    operandCount = expression.operands().size();
    operandRow = new VectorBackedRow(operandCount, this);
    runner = new CatalystExpressionRunner(expression, partitionIndex);
    hasSideEffects = ExpressionUtils.mayHaveSideEffects(expression.residualExpression());
  }

  ValueVector evaluate(ProgramEvaluator evaluator, ScopeBatch batch, int[] selection) {
    OperandCache operands = new OperandCache(evaluator, batch, selection);
    ValueVector results = new ValueVector(expression.type(), selection.length);
    int[] pendingIndexes = SelectionVectors.selectAll(selection.length);
    while (pendingIndexes.length > 0) {
      int[] requestedOrdinals = new int[pendingIndexes.length];
      boolean[] isRequested = new boolean[operandCount];
      int blockedInputRow = evaluator.stages.getFirstRowBlockedBefore(expression);
      for (int i = 0; i < pendingIndexes.length; i++) {
        int index = pendingIndexes[i];
        int rowId = selection[index];
        if (batch.isTruncatedAt(rowId)
            || (blockedInputRow != IteratorStages.NO_ROW
                && batch.getInputRow(rowId) >= blockedInputRow)) {
          Deferral.markDeferred(results, index);
          requestedOrdinals[i] = NO_OPERAND;
          continue;
        }
        operands.bindRow(index);
        requestedOrdinals[i] = evaluateRow(results, index);
        if (requestedOrdinals[i] != NO_OPERAND) {
          isRequested[requestedOrdinals[i]] = true;
        } else if (!results.isPrimitive()) {
          batch.retainValue(results.getObject(index), rowId);
        }
      }
      for (int ordinal : SelectionVectors.selectMatching(operandCount, i -> isRequested[i])) {
        operands.computeOperand(
            ordinal,
            SelectionVectors.narrowSelection(
                pendingIndexes,
                SelectionVectors.selectMatching(
                    pendingIndexes.length, i -> requestedOrdinals[i] == ordinal)));
      }
      pendingIndexes =
          SelectionVectors.narrowSelection(
              pendingIndexes,
              SelectionVectors.selectMatching(
                  pendingIndexes.length, i -> requestedOrdinals[i] != NO_OPERAND));
    }
    releaseOperands();
    return results;
  }

  /** The operand values that have been computed so far in one call of {@link #evaluate}. */
  private final class OperandCache {
    private final ProgramEvaluator evaluator;
    private final ScopeBatch batch;
    private final int[] selection;

    /**
     * For each operand, whether it is computed for each selected row. An entry is null if its
     * operand is computed for all rows.
     */
    private final boolean[] @Nullable [] isComputed = new boolean[operandCount][];

    OperandCache(ProgramEvaluator evaluator, ScopeBatch batch, int[] selection) {
      this.evaluator = evaluator;
      this.batch = batch;
      this.selection = selection;
      int[] allIndexes = SelectionVectors.selectAll(selection.length);
      int[] errorFreeIndexes = allIndexes;
      for (int ordinal = 0; ordinal < operandCount; ordinal++) {
        if (expression.operands().get(ordinal).isMaterialized()) {
          computeOperand(ordinal, allIndexes);
        } else {
          isComputed[ordinal] = new boolean[selection.length];
          operandRow.setVector(
              ordinal,
              new ValueVector(expression.operands().get(ordinal).type(), selection.length));
        }
        if (ordinal < expression.eagerOperandCount()) {
          computeOperand(ordinal, errorFreeIndexes);
          errorFreeIndexes = removeErrors(operandRow.getVector(ordinal), errorFreeIndexes);
        }
      }
    }

    void computeOperand(int ordinal, int[] indexes) {
      ValueVector values =
          evaluator.evaluate(
              expression.operands().get(ordinal),
              batch,
              SelectionVectors.narrowSelection(selection, indexes));
      boolean[] hasValue = isComputed[ordinal];
      if (hasValue == null || indexes.length == selection.length) {
        operandRow.setVector(ordinal, values);
        isComputed[ordinal] = null;
        return;
      }
      operandRow.getVector(ordinal).scatterRows(indexes, values);
      for (int index : indexes) {
        hasValue[index] = true;
      }
    }

    void bindRow(int index) {
      for (int ordinal = 0; ordinal < operandCount; ordinal++) {
        boolean[] hasValue = isComputed[ordinal];
        operandRow.setRowId(
            ordinal, hasValue == null || hasValue[index] ? index : VectorBackedRow.NULL_ROW_ID);
      }
    }
  }

  private static int[] removeErrors(ValueVector values, int[] indexes) {
    return values.mayHaveErrors()
        ? SelectionVectors.narrowSelection(
            indexes,
            SelectionVectors.selectMatching(
                indexes.length, i -> values.getError(indexes[i]) == null))
        : indexes;
  }

  /** Sets the value that an operand has in the next call of {@link #evaluateRow}. */
  void bindOperand(int ordinal, ValueVector source, int rowId) {
    operandRow.setVector(ordinal, source);
    operandRow.setRowId(ordinal, rowId);
  }

  /** Ends a batch, and drops the references to its vectors. */
  void releaseOperands() {
    runner.resumeCodegen();
    IntStream.range(0, operandCount).forEach(ordinal -> operandRow.setVector(ordinal, null));
  }

  /**
   * Evaluates the expression on the bound operands, and writes its value or error to {@code rowId}
   * of {@code results}.
   *
   * @return the ordinal of an operand that was read but is not computed yet, in which case the
   *     written value is invalid, or else {@link #NO_OPERAND}
   */
  int evaluateRow(ValueVector results, int rowId) {
    requestedOrdinal = NO_OPERAND;
    hasDeferredOperand = false;
    try {
      runner.evaluateRow(operandRow, results, rowId);
    } catch (Exception error) {
      if (requestedOrdinal == NO_OPERAND) {
        results.setError(rowId, error);
      }
    }
    if (hasDeferredOperand) {
      Deferral.markDeferred(results, rowId);
      return NO_OPERAND;
    }
    return requestedOrdinal;
  }

  /**
   * Called by {@link LazyOperand} when the operand at {@code ordinal} reads as null. Records a
   * request if the operand is not computed yet or is deferred. An expression without side effects
   * then continues with the null, which is faster than throwing, and its result is discarded.
   */
  @Override
  public void accept(int ordinal) {
    if (requestedOrdinal != NO_OPERAND) {
      return;
    }
    int rowId = operandRow.getRowId(ordinal);
    boolean isMissing = rowId == VectorBackedRow.NULL_ROW_ID;
    hasDeferredOperand = !isMissing && Deferral.isDeferred(operandRow.getVector(ordinal), rowId);
    if (isMissing || hasDeferredOperand) {
      requestedOrdinal = ordinal;
      if (hasSideEffects) {
        throw new CatalystExpressionRunner.MissingOperandException();
      }
    } else {
      operandRow.getVector(ordinal).getValue(rowId); // Throws the operand's error, if it has one.
    }
  }
}
