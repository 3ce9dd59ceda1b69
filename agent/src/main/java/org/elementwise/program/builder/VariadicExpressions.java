package org.elementwise.program.builder;

import static org.elementwise.util.ExpressionFactory.createOr;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.ConcatWs;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.FormatString;
import org.apache.spark.sql.catalyst.expressions.Greatest;
import org.apache.spark.sql.catalyst.expressions.HashExpression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Least;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MapConcat;
import org.elementwise.util.ExpressionUtils;

/**
 * Keeps the evaluation time linear for functions with many operands. An operand that Spark may skip
 * is computed only once the function has tried to read it (see {@code LazyOperand}), and the
 * function is then evaluated again. That takes quadratic time, unless all operands are computed in
 * advance, or the function is split into a tree of small ones.
 */
final class VariadicExpressions {
  private static final int MAX_OPERAND_COUNT = 4;

  private VariadicExpressions() {}

  /** Returns true if {@code expression} is a variadic function that never skips an operand. */
  static boolean evaluatesAllOperands(Expression expression) {
    return expression instanceof ConcatWs
        || expression instanceof Greatest
        || expression instanceof Least
        || expression instanceof HashExpression
        || (expression instanceof FormatString
            && ExpressionUtils.getChildren(expression).get(0) instanceof Literal format
            && format.value() != null);
  }

  /**
   * Splits a function that has over {@link #MAX_OPERAND_COUNT} operands, and may skip the later
   * ones, into halves that skip the same operands. Returns any other {@code expression} unchanged.
   *
   * <pre>
   * coalesce(a, b, c, d, e)
   *   becomes
   * coalesce(coalesce(a, b), coalesce(c, d, e))
   * </pre>
   */
  static Expression splitInHalves(Expression expression) {
    List<Expression> operands = ExpressionUtils.getChildren(expression);
    if (operands.size() <= MAX_OPERAND_COUNT) {
      return expression;
    }
    List<Expression> left = new ArrayList<>(operands.subList(0, operands.size() / 2));
    List<Expression> right = new ArrayList<>(operands.subList(left.size(), operands.size()));
    if (expression instanceof Coalesce
        || expression instanceof Concat
        || expression instanceof MapConcat) {
      return ExpressionUtils.copyWithChildren(
          expression,
          List.of(
              ExpressionUtils.copyWithChildren(expression, left),
              ExpressionUtils.copyWithChildren(expression, right)));
    }
    // Both halves of IN evaluate the tested value, which is its first operand.
    if (expression instanceof In in && !ExpressionUtils.mayHaveSideEffects(in.value())) {
      right.add(0, in.value());
      return createOr(
          ExpressionUtils.copyWithChildren(expression, left),
          ExpressionUtils.copyWithChildren(expression, right));
    }
    return expression;
  }
}
