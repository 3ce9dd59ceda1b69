package org.elementwise.rules;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Removes the expression ids, which differ between runs, from a column name that Spark generated
 * for a lambda with a Python UDF. The rule is needed only if the agent's jar is loaded through
 * {@code spark.sql.extensions}. When loaded as a Java agent, the jar instead instruments Spark's
 * {@code toPrettySQL}, which generates the names.
 *
 * <pre>
 * transform(a, x -> f(x)) AS `transform(a, lambdafunction(f(lambda x#81), ...))`
 * becomes
 * transform(a, x -> f(x)) AS `transform(a, lambdafunction(f(namedlambdavariable()), ...))`
 * </pre>
 */
public final class NormalizeGeneratedAliases {
  private NormalizeGeneratedAliases() {}

  /** Renames the generated aliases in {@code plan}, and the attributes that refer to them. */
  public static LogicalPlan apply(LogicalPlan plan) {
    Map<String, String> newNamesByOldName = new HashMap<>();
    transformUnanalyzedExpressions(
        plan,
        node -> {
          if (node instanceof Alias alias) {
            Expression withCalls = ReplacePythonUdfs.replaceForColumnName(alias.child());
            if (!ExpressionUtils.isSameInstance(withCalls, alias.child())
                && alias.name().equals(ExpressionUtils.toPrettySql(alias.child()))) {
              newNamesByOldName.put(alias.name(), ExpressionUtils.toPrettySql(withCalls));
            }
          }
          return node;
        });
    return newNamesByOldName.isEmpty()
        ? plan
        : transformUnanalyzedExpressions(plan, node -> renameColumn(node, newNamesByOldName));
  }

  private static Expression renameColumn(Expression node, Map<String, String> newNamesByOldName) {
    if (node instanceof Alias alias && newNamesByOldName.containsKey(alias.name())) {
      return (Expression) alias.withName(newNamesByOldName.get(alias.name()));
    }
    return node instanceof AttributeReference column && newNamesByOldName.containsKey(column.name())
        ? ((Attribute) column).withName(newNamesByOldName.get(column.name()))
        : node;
  }

  /**
   * Applies {@code rule} bottom-up to each expression node in {@code plan} and its subqueries.
   * Skips the subtrees whose analysis is already complete.
   */
  private static LogicalPlan transformUnanalyzedExpressions(
      LogicalPlan plan, UnaryOperator<Expression> rule) {
    if (plan.analyzed()) {
      return plan;
    }
    UnaryOperator<LogicalPlan> transformSubplan =
        subplan -> transformUnanalyzedExpressions(subplan, rule);
    return PlanUtils.mapExpressions(
        PlanUtils.mapChildren(plan, transformSubplan),
        expression ->
            ExpressionUtils.transformUp(
                expression, node -> rule.apply(PlanUtils.mapSubquery(node, transformSubplan))));
  }
}
