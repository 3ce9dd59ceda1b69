package org.elementwise.execution;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.JavaExpressionBase;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ExpressionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Wraps an initialized {@link Nondeterministic} expression. The wrapped expression is a field and
 * not a Catalyst child, so all copies of the tree share it. A seeded {@code rand} thus continues
 * its sequence when {@link CatalystExpressionRunner} copies the tree or generates code for it
 * again.
 */
final class StatefulExpressionHolder extends JavaExpressionBase {
  private static final long serialVersionUID = 1;

  /**
   * The wrapped expression. Its non-foldable children are references to the values of {@link
   * #operands}.
   */
  private final Expression function;

  private final List<Expression> operands;

  private StatefulExpressionHolder(Expression function, List<Expression> operands) {
    super(function, operands);
    this.function = function;
    this.operands = operands;
  }

  /**
   * Returns a holder if {@code expression} is {@link Nondeterministic}, or else {@code expression}.
   */
  static Expression wrapIfNondeterministic(Expression expression, int partitionIndex) {
    if (!(expression instanceof Nondeterministic)) {
      return expression;
    }
    List<Expression> operands = new ArrayList<>();
    Expression function =
        ExpressionUtils.mapChildren(
                expression,
                child -> {
                  if (child.foldable()) {
                    return child;
                  }
                  operands.add(child);
                  return ExpressionFactory.createBoundReference(
                      operands.size() - 1, child.dataType());
                })
            .freshCopyIfContainsStatefulExpression();
    ((Nondeterministic) function).initialize(partitionIndex);
    return new StatefulExpressionHolder(function, operands);
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    @Nullable Object[] values = new Object[operands.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = operands.get(i).eval(input);
    }
    return function.eval(new GenericInternalRow(values));
  }

  @Override
  public DataType dataType() {
    return function.dataType();
  }

  @Override
  public boolean deterministic() {
    return false;
  }

  @Override
  protected Expression copyWithChildren(List<Expression> newChildren) {
    return new StatefulExpressionHolder(function, newChildren);
  }
}
