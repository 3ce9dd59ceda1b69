package org.elementwise.rules;

import static org.elementwise.expressions.PythonUdfCall.containsCall;
import static org.elementwise.util.ExpressionFactory.createAlias;
import static org.elementwise.util.ExpressionFactory.createIfElseNull;
import static org.elementwise.util.ExpressionFactory.preserveNotNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxMinBy;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.elementwise.expressions.Memoized;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.shims.plan.PlanNodeAccessors;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;
import org.jspecify.annotations.Nullable;

/**
 * Moves the {@link PythonUdfCall}s ("calls") in grouping keys and aggregate inputs to a projection
 * below the aggregate, and the calls on its results to a projection above it.
 *
 * <pre>
 * Aggregate(g(max(f(x))))
 *   child
 * becomes
 * Project(g(m))
 *   Aggregate(max(input) AS m)
 *     Project(*, f(x) AS input)
 *       child
 * </pre>
 */
final class PullOutUdfCallsFromAggregate {
  private final ChildProjectionBuilder childProjection;

  /**
   * The column for each input of a distinct aggregate function, by canonical form. Spark requires
   * that functions with semantically equal distinct inputs still have equal inputs afterwards.
   */
  private final Map<Expression, Expression> distinctInputColumns = new HashMap<>();

  private PullOutUdfCallsFromAggregate(LogicalPlan child) {
    this.childProjection = new ChildProjectionBuilder(child);
  }

  static LogicalPlan apply(Aggregate aggregate) {
    PullOutUdfCallsFromAggregate rule = new PullOutUdfCallsFromAggregate(aggregate.child());
    List<Expression> keys = PlanNodeAccessors.getGroupingExpressions(aggregate);
    List<Expression> newKeys =
        keys.stream().map(rule.childProjection::replaceSubexpressionsWithColumns).toList();
    List<Expression> results =
        PlanNodeAccessors.getAggregateExpressions(aggregate).stream()
            .map(result -> rule.pullOutKeysAndInputs(result, keys, newKeys))
            .toList();
    LogicalPlan child = rule.childProjection.buildPlan();
    if (results.stream().noneMatch(PythonUdfCall::containsCall)) {
      return PlanNodeAccessors.copyAggregate(aggregate, newKeys, results, child);
    }
    List<Expression> aggregateOutput = new ArrayList<>();
    List<Expression> projectList =
        results.stream().map(result -> splitResult(result, newKeys, aggregateOutput)).toList();
    return PlanUtils.createProject(
        projectList, PlanNodeAccessors.copyAggregate(aggregate, newKeys, aggregateOutput, child));
  }

  /**
   * Moves the calls in the aggregate inputs of observed metrics below {@code metrics}. Calls on the
   * aggregates' results stay, because the driver evaluates those.
   */
  static LogicalPlan apply(CollectMetrics metrics) {
    PullOutUdfCallsFromAggregate rule = new PullOutUdfCallsFromAggregate(metrics.child());
    LogicalPlan rewritten =
        PlanUtils.mapExpressions(
            (LogicalPlan) metrics,
            alias -> ExpressionUtils.mapChildren(alias, rule::rewriteMetric));
    return PlanUtils.withChildren(rewritten, rule.childProjection.buildPlan());
  }

  /**
   * Pulls out the inputs of {@code metric}, and wraps it in {@link Memoized} if calls remain. The
   * scheduler evaluates a metric whenever a task ends, and a listener thread evaluates it again,
   * which must not wait for Python: the Connect server of Spark 4.0 and 4.1 drops an observation
   * whose listener takes over 100 ms.
   */
  private Expression rewriteMetric(Expression metric) {
    Expression rewritten = pullOutKeysAndInputs(metric, List.of(), List.of());
    return containsCall(rewritten) && !(rewritten instanceof Memoized)
        ? Memoized.of(rewritten, AggregateExpression.class::isInstance)
        : rewritten;
  }

  /**
   * Rewrites {@code result} to read its aggregate inputs from the child projection, and replaces
   * each of the {@code keys} that has a call with the corresponding element of {@code newKeys}.
   */
  private Expression pullOutKeysAndInputs(
      Expression result, List<Expression> keys, List<Expression> newKeys) {
    return ExpressionUtils.replaceOutermost(
        result,
        node -> {
          if (!containsCall(node)) {
            return node;
          }
          if (node instanceof AggregateExpression aggregation) {
            return pullOutInputs(aggregation);
          }
          // An alias is semantically equal to its child, but must stay to name the result.
          for (int index = 0; index < keys.size() && !(node instanceof Alias); index++) {
            if (keys.get(index).semanticEquals(node)) {
              return newKeys.get(index);
            }
          }
          return null;
        });
  }

  /** Moves the calls in the inputs and the FILTER clause of {@code aggregation} to the child. */
  private Expression pullOutInputs(AggregateExpression aggregation) {
    // The children are the function and, if present, the FILTER clause, which guards the inputs.
    List<Expression> children = ExpressionUtils.getChildren(aggregation);
    Expression function = children.get(0);
    Optional<Expression> filter = children.stream().skip(1).findFirst();
    filter.ifPresent(
        condition -> children.set(1, childProjection.replaceSubexpressionsWithColumns(condition)));
    // These functions do not evaluate their input for every row, so an input's error must be thrown
    // only if the function reads that input.
    boolean isSpeculative = function instanceof First || function instanceof MaxMinBy;
    UnaryOperator<Expression> toColumn =
        input -> {
          Expression value = filter.map(guard -> createIfElseNull(guard, input)).orElse(input);
          return preserveNotNull(
              input,
              isSpeculative
                  ? childProjection.addSpeculativeColumn(value)
                  : childProjection.addColumn(value));
        };
    UnaryOperator<Expression> toDistinctColumn =
        input ->
            distinctInputColumns.computeIfAbsent(input.canonicalized(), _ -> toColumn.apply(input));
    children.set(
        0,
        ChildProjectionBuilder.mapSubexpressionsWithCalls(
            function, aggregation.isDistinct() ? toDistinctColumn : toColumn));
    return ExpressionUtils.withChildren(aggregation, children);
  }

  /**
   * Returns the expression that computes {@code result} above the aggregate, and appends the
   * columns that this expression reads to {@code aggregateOutput}.
   */
  private static Expression splitResult(
      Expression result, List<Expression> keys, List<Expression> aggregateOutput) {
    if (!containsCall(result)) {
      aggregateOutput.add(result);
      return ((NamedExpression) result).toAttribute();
    }
    Function<Expression, @Nullable Expression> toOutputColumn =
        node -> {
          boolean isKey = !node.foldable() && keys.stream().anyMatch(node::semanticEquals);
          if (!isKey && !(node instanceof AggregateExpression)) {
            return null;
          }
          Alias column = createAlias(node, "_aggregated");
          aggregateOutput.add(column);
          return column.toAttribute();
        };
    return ExpressionUtils.mapChildren(
        result, value -> ExpressionUtils.replaceOutermost(value, toOutputColumn));
  }
}
