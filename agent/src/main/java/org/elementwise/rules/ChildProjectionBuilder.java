package org.elementwise.rules;

import static org.elementwise.expressions.PythonUdfCall.containsCall;
import static org.elementwise.util.ExpressionFactory.createAlias;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Generator;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.elementwise.expressions.CaptureError;
import org.elementwise.expressions.UnwrapOrRethrow;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Builds a projection below an operator. It outputs all columns of the operator's child, and an
 * additional column for each expression that is pulled out of the operator.
 */
final class ChildProjectionBuilder {
  private final LogicalPlan child;
  private final List<Expression> aliases = new ArrayList<>();
  private final Map<Expression, Expression> columnsByValue = new HashMap<>();

  ChildProjectionBuilder(LogicalPlan child) {
    this.child = child;
  }

  /**
   * Replaces each outermost value in {@code expression} that contains a {@code PythonUdfCall} (a
   * "call") with a column. See {@link #mapSubexpressionsWithCalls}.
   */
  Expression replaceSubexpressionsWithColumns(Expression expression) {
    return mapSubexpressionsWithCalls(expression, this::addColumn);
  }

  /**
   * Applies {@code mapper} to each outermost value in {@code expression} that contains a call. A
   * value is a subexpression that a projection can compute, unlike an alias, a sort order, a
   * generator or an aggregate function. Lambdas are skipped, because their subexpressions may read
   * variables that do not exist outside.
   */
  static Expression mapSubexpressionsWithCalls(
      Expression expression, UnaryOperator<Expression> mapper) {
    return ExpressionUtils.replaceOutermost(
        expression,
        node -> {
          if (!containsCall(node) || node instanceof LambdaFunction) {
            return node;
          }
          // A value may contain an alias, as a struct does for a column with a comment.
          boolean isValue =
              !(node instanceof Alias)
                  && !ExpressionUtils.anyMatch(node, ChildProjectionBuilder::isOperatorSpecific);
          return isValue ? mapper.apply(node) : null;
        });
  }

  /**
   * Returns true if only a particular operator can evaluate {@code node}. An unevaluable leaf, such
   * as an attribute or a collation name, can occur in any value, and so can a subquery.
   */
  private static boolean isOperatorSpecific(Expression node) {
    return node instanceof Generator
        || node instanceof AggregateFunction
        || (node instanceof Unevaluable
            && !(node instanceof PlanExpression)
            && !ExpressionUtils.getChildren(node).isEmpty());
  }

  /** Returns the attribute for {@code value}. Equal deterministic values share one column. */
  Expression addColumn(Expression value) {
    Expression column = value.deterministic() ? columnsByValue.get(value) : null;
    if (column == null) {
      Alias alias = createAlias(value, "_elementwise");
      aliases.add(alias);
      column = alias.toAttribute();
      columnsByValue.put(value, column);
    }
    return column;
  }

  /**
   * Adds a column for a {@code value} that the operator may never read. The column holds the value
   * or its error, and the returned expression reads the value or throws that error.
   */
  Expression addSpeculativeColumn(Expression value) {
    return new UnwrapOrRethrow(addColumn(new CaptureError(value)));
  }

  /** Returns the projection, or the child itself if no column was added. */
  LogicalPlan buildPlan() {
    if (aliases.isEmpty()) {
      return child;
    }
    List<Expression> projectList = new ArrayList<>(PlanUtils.getOutput(child));
    projectList.addAll(aliases);
    return PlanUtils.createProject(projectList, child);
  }
}
