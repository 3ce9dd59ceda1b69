package org.elementwise.program.builder;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.BinaryOperator;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.ConditionalExpression;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateMap;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.DivModLike;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.HigherOrderFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.Pmod;
import org.apache.spark.sql.catalyst.expressions.UnaryExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.elementwise.expressions.KnownDataType;
import org.elementwise.util.ExpressionUtils;

/**
 * Describes which operands of a Catalyst expression Spark evaluates, and in which order. The lists
 * are conservative: an expression that is not listed may skip any operand.
 */
final class OperandEvaluationOrder {
  private OperandEvaluationOrder() {}

  /** Returns true if evaluating {@code expression} always evaluates its child at {@code index}. */
  static boolean alwaysEvaluatesOperand(Expression expression, int index) {
    return evaluatesAllOperands(expression) || (index == 0 && startsWithFirstOperand(expression));
  }

  /**
   * Returns true if both the interpreter and generated code evaluate every operand of {@code
   * expression}. This must include the functions with side effects: their operands are then
   * computed in advance, so that each function runs once. Otherwise an operand is computed only
   * once the function has tried to read it (see {@code LazyOperand}), and the function is then
   * evaluated again.
   */
  static boolean evaluatesAllOperands(Expression expression) {
    return expression instanceof CreateNamedStruct
        || expression instanceof CreateArray
        || expression instanceof CreateMap
        || expression instanceof UserDefinedExpression
        || expression instanceof Nondeterministic
        || VariadicExpressions.evaluatesAllOperands(expression);
  }

  /** Returns true if {@code expression} always evaluates its first child, before any other. */
  static boolean startsWithFirstOperand(Expression expression) {
    return expression instanceof UnaryExpression
        || expression instanceof HigherOrderFunction
        || expression instanceof Coalesce
        || expression instanceof KnownDataType
        || (expression instanceof BinaryOperator && !startsWithDivisor(expression));
  }

  /** Returns true for a division or a remainder, which evaluates its right operand first. */
  static boolean startsWithDivisor(Expression expression) {
    return expression instanceof DivModLike || expression instanceof Pmod;
  }

  /**
   * Returns true if generated code for {@code expression} may skip different operands than the
   * interpreter. For example, {@code concat} stops at a null operand only in generated code, and
   * {@code array_repeat} only in the interpreter.
   */
  static boolean mayDependOnCodegen(Expression expression) {
    if (expression instanceof BinaryOperator
        || expression instanceof ConditionalExpression
        || evaluatesAllOperands(expression)) {
      return false;
    }
    // A non-null literal causes no skipping, and skipping a literal or a field is not observable.
    List<Expression> operands =
        ExpressionUtils.getChildren(expression).stream()
            .filter(child -> !(child instanceof Literal literal && literal.value() != null))
            .toList();
    return operands.size() > 1
        && !operands.stream()
            .allMatch(operand -> operand instanceof BoundReference || operand instanceof Literal);
  }
}
