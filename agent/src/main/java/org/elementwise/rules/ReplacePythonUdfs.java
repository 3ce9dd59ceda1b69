package org.elementwise.rules;

import static org.elementwise.expressions.PythonUdfCall.containsCall;

import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Replaces a {@link PythonUDF} in a lambda, which Spark rejects (SPARK-27052), with a {@link
 * PythonUdfCall} (a "call"), which Spark treats as a JVM UDF.
 *
 * <pre>
 * Project(when(c, PythonUDF(g, transform(a, x -> PythonUDF(f, x)))))
 * becomes
 * Project(when(c, PythonUdfCall(g, transform(a, x -> PythonUdfCall(f, x)))))
 * </pre>
 *
 * <p>All other Python UDFs in the same expression are replaced too. Otherwise Spark would extract
 * {@code g} into an operator of its own, and evaluate its argument even where {@code c} is false.
 * An expression is not changed unless it has a Python UDF in a lambda, or a {@code PythonUdfCall}.
 */
public final class ReplacePythonUdfs {
  private ReplacePythonUdfs() {}

  /** Rewrites {@code plan} during analysis. Skips the subtrees whose analysis is complete. */
  public static LogicalPlan replaceInUnanalyzedOperators(LogicalPlan plan) {
    return replaceInPlan(plan, LogicalPlan::analyzed);
  }

  /**
   * Rewrites all of {@code plan}, including the Python UDFs that the optimizer has merged into an
   * expression that already has a {@link PythonUdfCall}.
   */
  public static LogicalPlan replaceInAllOperators(LogicalPlan plan) {
    return replaceInPlan(plan, _ -> false);
  }

  /**
   * Returns the form of {@code expression} from which to generate a column name. Spark prints the
   * arguments of a {@link PythonUDF} with expression ids, which differ between runs, and those of a
   * {@link PythonUdfCall} without. Unresolved UDFs are replaced too, since the result is only
   * printed.
   */
  public static Expression replaceForColumnName(Expression expression) {
    return replaceInExpression(expression, _ -> true);
  }

  private static LogicalPlan replaceInPlan(LogicalPlan plan, Predicate<LogicalPlan> shouldSkip) {
    if (shouldSkip.test(plan) || !PlanUtils.mayContainPythonUdfToReplace(plan)) {
      return plan;
    }
    return PlanUtils.mapExpressions(
        PlanUtils.mapChildren(plan, child -> replaceInPlan(child, shouldSkip)),
        expression ->
            replaceInExpression(replaceInSubqueries(expression, shouldSkip), Expression::resolved));
  }

  private static Expression replaceInSubqueries(
      Expression expression, Predicate<LogicalPlan> shouldSkip) {
    if (!ExpressionUtils.containsPythonUdfPattern(expression)) {
      return expression;
    }
    return ExpressionUtils.transformUp(
        expression, node -> PlanUtils.mapSubquery(node, plan -> replaceInPlan(plan, shouldSkip)));
  }

  private static Expression replaceInExpression(
      Expression expression, Predicate<Expression> shouldReplaceUdf) {
    if (!ExpressionUtils.containsPythonUdfPattern(expression)
        || !(containsCall(expression) || containsUdfInLambda(expression))) {
      return expression;
    }
    return ExpressionUtils.transformUp(
        expression,
        node ->
            PythonUDF.isScalarPythonUDF(node) && shouldReplaceUdf.test(node)
                ? PythonUdfCall.of((PythonUDF) node)
                : node);
  }

  private static boolean containsUdfInLambda(Expression expression) {
    return expression instanceof LambdaFunction
        ? ExpressionUtils.anyMatch(expression, PythonUDF::isScalarPythonUDF)
        : ExpressionUtils.containsLambda(expression)
            && ExpressionUtils.getChildren(expression).stream()
                .anyMatch(ReplacePythonUdfs::containsUdfInLambda);
  }
}
