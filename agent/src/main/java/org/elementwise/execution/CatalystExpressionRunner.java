package org.elementwise.execution;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.elementwise.program.BatchExpression.CatalystEval;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.ProjectionFactory;
import org.elementwise.vector.PhysicalType;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a Catalyst expression row by row, with generated code where possible, and can continue
 * after the expression throws.
 *
 * <p>Spark never reuses an expression after an exception, so a failed expression may keep partial
 * state, such as the first keys in a map builder. The runner therefore continues with a fresh copy.
 * Generating code for each copy would be slow, so the runner interprets the expression until {@link
 * #resumeCodegen}.
 */
final class CatalystExpressionRunner {
  /**
   * Aborts an evaluation that reads an operand which is not computed yet. {@link
   * LazyOperandEvaluator} computes operands on demand, and then retries the row. It throws this
   * exception before the function that reads the operand has changed any state, so no fresh copy is
   * needed.
   */
  static final class MissingOperandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    MissingOperandException() {
      super(null, null, false, false);
    }
  }

  private final int partitionIndex;
  private final boolean mustInterpret;
  private Expression expression;
  private @Nullable UnaryOperator<InternalRow> generatedProjection;
  private boolean hasFailed;

  CatalystExpressionRunner(CatalystEval catalystEval, int partitionIndex) {
    mustInterpret = catalystEval.mustInterpret();
    this.partitionIndex = partitionIndex;
    this.expression =
        ExpressionUtils.createFreshCopy(
            ExpressionUtils.transformUp(
                copyLambdaVariables(catalystEval.residualExpression()),
                child -> StatefulExpressionHolder.wrapIfNondeterministic(child, partitionIndex)));
  }

  /**
   * A lambda variable holds its current value. The optimizer may have put the same instance in an
   * expression that another thread evaluates, so each runner needs its own.
   */
  private static Expression copyLambdaVariables(Expression expression) {
    Map<ExprId, Expression> copies = new HashMap<>();
    return ExpressionUtils.transformUp(
        expression,
        node ->
            node instanceof NamedLambdaVariable variable
                ? copies.computeIfAbsent(
                    variable.exprId(),
                    _ ->
                        ExpressionFactory.createLambdaVariable(
                            variable.name(), variable.dataType(), variable.nullable()))
                : node);
  }

  /**
   * Evaluates the expression on {@code input}, and writes its value to {@code rowId} of {@code
   * results}.
   */
  void evaluateRow(InternalRow input, ValueVector results, int rowId) {
    if (generatedProjection == null && !mustInterpret && !hasFailed) {
      generatedProjection =
          ProjectionFactory.createMutableProjection(
              PhysicalType.createSingleFieldRow(expression.dataType()), expression, partitionIndex);
    }
    try {
      if (generatedProjection != null) {
        results.readValue(rowId, generatedProjection.apply(input), 0);
      } else {
        results.setValue(rowId, InternalRow.copyValue(expression.eval(input)));
      }
    } catch (MissingOperandException missingOperand) {
      throw missingOperand;
    } catch (Exception error) {
      expression = ExpressionUtils.createFreshCopy(expression);
      generatedProjection = null;
      hasFailed = true;
      throw error;
    }
  }

  /** Allows generated code again after an exception. Call it at the end of a batch. */
  void resumeCodegen() {
    hasFailed = false;
  }
}
