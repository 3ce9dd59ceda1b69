package org.elementwise.program.builder;

import static org.elementwise.expressions.PythonUdfCall.containsCall;
import static org.elementwise.util.ExpressionFactory.createBoundReference;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.BinaryOperator;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.elementwise.expressions.KnownDataType;
import org.elementwise.expressions.LazyOperand;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.BatchExpression;
import org.elementwise.util.ExpressionUtils;

/**
 * Builds a {@link BatchExpression.CatalystEval}. The variables and subexpressions that the agent
 * computes in batches, such as UDF calls, become its operands. The rest is the residual expression,
 * which Spark's code evaluates.
 *
 * <pre>
 * x * 2 + f(x)
 *   becomes
 * input[0] * 2 + LazyOperand(input[1])    with the operands x and f(x)
 * </pre>
 *
 * <p>A {@link LazyOperand} requests its value only when Spark's code evaluates it, so this class
 * need not know which functions skip which operands. The operand is then computed for the rows that
 * requested it, and the residual expression is evaluated again for those rows. Computing the
 * operands that are always evaluated (the eager operands) in advance saves such passes.
 */
final class ResidualExpressionBuilder {
  private final LambdaScope scope;
  private final List<BatchExpression> operands = new ArrayList<>();

  /** The reference to the operand of each variable that the residual expression reads. */
  private final Map<ExprId, Expression> variableReferences = new HashMap<>();

  private ResidualExpressionBuilder(LambdaScope scope) {
    this.scope = scope;
  }

  /** Lets Spark's code evaluate all of {@code expression}. The operands are its variables. */
  static BatchExpression.CatalystEval buildOverVariables(Expression expression, LambdaScope scope) {
    ResidualExpressionBuilder builder = new ResidualExpressionBuilder(scope);
    return builder.createCatalystEval(builder.bindVariables(expression), 0);
  }

  /**
   * Lets Spark's code evaluate the root of {@code expression}, whose children contain UDF calls.
   * Those children, and any others that are expensive, become operands.
   */
  static BatchExpression.CatalystEval buildOverCalls(
      ProgramBuilder programBuilder, Expression expression, LambdaScope scope) {
    ResidualExpressionBuilder builder = new ResidualExpressionBuilder(scope);
    List<Expression> eagerOperands = new ArrayList<>();
    collectEagerOperands(expression, eagerOperands);
    IdentityHashMap<Expression, Expression> eagerReferences = new IdentityHashMap<>();
    for (Expression operand : eagerOperands) {
      eagerReferences.computeIfAbsent(
          operand, _ -> builder.addFallibleOperand(programBuilder.translate(operand, scope)));
    }
    int eagerOperandCount = builder.operands.size();
    Expression residual = builder.replaceOperands(programBuilder, expression, eagerReferences);
    return builder.createCatalystEval(residual, eagerOperandCount);
  }

  private BatchExpression.CatalystEval createCatalystEval(
      Expression residual, int eagerOperandCount) {
    boolean mustInterpret =
        scope.isInterpreted
            && ExpressionUtils.anyMatch(residual, OperandEvaluationOrder::mayDependOnCodegen);
    return new BatchExpression.CatalystEval(residual, operands, eagerOperandCount, mustInterpret);
  }

  /** Appends the operands of {@code parent} that Spark always evaluates to {@code result}. */
  private static void collectEagerOperands(Expression parent, List<Expression> result) {
    List<Expression> children = ExpressionUtils.getChildren(parent);
    for (int index = 0;
        index < children.size() && OperandEvaluationOrder.alwaysEvaluatesOperand(parent, index);
        index++) {
      Expression child = children.get(index);
      if (canFuseChild(parent, child)) {
        collectEagerOperands(child, result);
      } else if (!staysInResidual(child)) {
        result.add(child);
      }
    }
  }

  /**
   * Returns {@code parent} with a reference in place of each operand.
   *
   * @param eagerReferences the references to the operands that have been added already
   */
  private Expression replaceOperands(
      ProgramBuilder programBuilder,
      Expression parent,
      Map<Expression, Expression> eagerReferences) {
    List<Expression> children = ExpressionUtils.getChildren(parent);
    // Operands are numbered in evaluation order.
    boolean isReversed = OperandEvaluationOrder.startsWithDivisor(parent);
    for (int position = 0; position < children.size(); position++) {
      int index = isReversed ? children.size() - 1 - position : position;
      Expression child = children.get(index);
      if (canFuseChild(parent, child)) {
        children.set(index, replaceOperands(programBuilder, child, eagerReferences));
      } else if (staysInResidual(child)) {
        children.set(index, bindVariables(child));
      } else {
        Expression reference = eagerReferences.remove(child);
        children.set(
            index,
            reference != null
                ? reference
                : addFallibleOperand(programBuilder.translate(child, scope)));
      }
    }
    return ExpressionUtils.withChildren(parent, children);
  }

  /** Replaces the variables of {@link #scope} in {@code expression} with operand references. */
  private Expression bindVariables(Expression expression) {
    return ExpressionUtils.replaceOutermost(
        expression,
        node ->
            scope
                .findBinding(node)
                .map(binding ->
                    variableReferences.computeIfAbsent(
                        ExpressionUtils.getExprId(node).orElseThrow(),
                        _ -> addVariableOperand(binding)))
                .orElse(null));
  }

  /** Adds the value of {@code binding} as an operand, and returns the reference that reads it. */
  private Expression addVariableOperand(LambdaScope.Binding binding) {
    if (!binding.isErrorFree()) {
      return addFallibleOperand(binding.value());
    }
    operands.add(binding.value());
    return createBoundReference(operands.size() - 1, getReferenceType(binding.value()));
  }

  /** Adds {@code operand}, and returns a reference that requests its value or throws its error. */
  private Expression addFallibleOperand(BatchExpression operand) {
    operands.add(operand);
    return LazyOperand.createReference(operands.size() - 1, getReferenceType(operand));
  }

  /**
   * Returns the type of {@code operand}, with all nested values nullable where Spark would
   * interpret the expression. An accumulator has the type of its initial value, and so may hold
   * nulls that its type excludes. The interpreter checks for them, but generated code does not.
   */
  private DataType getReferenceType(BatchExpression operand) {
    return scope.isInterpreted ? operand.type().asNullable() : operand.type();
  }

  /**
   * Returns true if all of {@code child} remains in the residual expression. The residual
   * expression is evaluated again after each {@link LazyOperand} that a row requests, so only cheap
   * expressions and lambdas remain.
   */
  private static boolean staysInResidual(Expression child) {
    return child instanceof LambdaFunction
        || child.foldable()
        || ExpressionUtils.getExprId(child).isPresent()
        || (child instanceof PlanExpression && ExpressionUtils.getChildren(child).isEmpty())
        || (isCheapOperator(child)
            && ExpressionUtils.getChildren(child).stream()
                .allMatch(ResidualExpressionBuilder::staysInResidual));
  }

  /**
   * Returns true if the root of {@code child} belongs to the same residual expression as {@code
   * parent}. That is false for a nondeterministic parent, as in {@code (a AND f(x)) OR rand() >
   * 0.5}: the rows that skip {@code f(x)} would reach rand one pass before the other rows, and so
   * out of row order.
   */
  private static boolean canFuseChild(Expression parent, Expression child) {
    if (child instanceof KnownDataType) {
      return true;
    }
    return isCheapOperator(parent)
        && parent.deterministic()
        && isCheapOperator(child)
        && containsCall(child)
        && ExpressionUtils.getChildren(parent).stream().filter(PythonUdfCall::containsCall).count()
            == 1;
  }

  private static boolean isCheapOperator(Expression expression) {
    return expression instanceof BinaryOperator
        || expression instanceof GetStructField
        || expression instanceof Not
        || expression instanceof IsNull
        || expression instanceof IsNotNull
        || expression instanceof KnownNotNull
        || (expression instanceof Cast cast && cast.child().dataType() instanceof NumericType);
  }
}
