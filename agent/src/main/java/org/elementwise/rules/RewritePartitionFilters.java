package org.elementwise.rules;

import static org.elementwise.expressions.PythonUdfCall.containsCall;
import static org.elementwise.util.ExpressionFactory.createAlias;
import static org.elementwise.util.ExpressionFactory.createArrayContains;
import static org.elementwise.util.ExpressionFactory.createCollectList;
import static org.elementwise.util.ExpressionFactory.createGetStructField;
import static org.elementwise.util.ExpressionFactory.createIfElseNull;
import static org.elementwise.util.ExpressionFactory.createLiteral;
import static org.elementwise.util.ExpressionFactory.createMax;
import static org.elementwise.util.ExpressionFactory.createScalarSubquery;
import static org.elementwise.util.ExpressionFactory.createStruct;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.elementwise.expressions.CaptureError;
import org.elementwise.expressions.PostScanPredicate;
import org.elementwise.expressions.UnwrapOrRethrow;
import org.elementwise.shims.plan.FileTableScan;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Keeps {@code PythonUdfCall}s ("calls") out of the filters that the driver evaluates to prune a
 * table's files, because the driver may lack the UDF's Python environment. Such a filter reads only
 * partition columns or metadata columns.
 *
 * <p>If the table's partitions can be listed, a subquery evaluates the filter on their values in a
 * task, and the scan is pruned by its result:
 *
 * <pre>
 * Filter(f(p))
 *   table
 * becomes
 * Filter(array_contains((SELECT collect_list(struct(p)) FROM partitions WHERE f(p)), struct(p)))
 *   table
 * </pre>
 *
 * <p>Otherwise the filter is evaluated after the scan, as for Spark's own Python UDFs
 * (SPARK-48666).
 */
public final class RewritePartitionFilters {
  private RewritePartitionFilters() {}

  /** Rewrites {@code plan}. Must run after filter pushdown, and before partition pruning. */
  public static LogicalPlan rewriteFilters(LogicalPlan plan) {
    if (!PlanUtils.containsScalaUdfPattern(plan)) {
      return plan;
    }
    LogicalPlan operator = PlanUtils.mapChildren(plan, RewritePartitionFilters::rewriteFilters);
    return operator instanceof Filter filter ? rewriteFilter(filter) : operator;
  }

  private static LogicalPlan rewriteFilter(Filter filter) {
    LogicalPlan relation = skipProjectsAndFilters(filter);
    FileTableScan scan = FileTableScan.of(relation).orElse(null);
    if (scan == null) {
      return filter;
    }
    Set<ExprId> dataColumnIds = scan.getDataColumnIds();
    Set<ExprId> partitionColumnIds = scan.getPartitionColumnIds();
    Set<ExprId> nonPartitionColumnIds = new HashSet<>(PlanUtils.getOutputIds(relation));
    nonPartitionColumnIds.removeAll(partitionColumnIds);
    boolean canUseSubquery =
        !partitionColumnIds.isEmpty()
            && scan.canSelectPartitionsInTask()
            && PlanUtils.getOutputIds(filter.child()).containsAll(partitionColumnIds);

    List<Expression> conjuncts = PlanUtils.splitConjuncts(filter.condition());
    List<Expression> scanPredicates = inlineAliases(conjuncts, filter.child());
    List<Expression> newConjuncts = new ArrayList<>();
    List<Expression> subqueryPredicates = new ArrayList<>();
    boolean needsSubquery = false;
    for (int index = 0; index < conjuncts.size(); index++) {
      Expression conjunct = conjuncts.get(index);
      Expression predicate = scanPredicates.get(index);
      boolean canEvaluateInSubquery =
          canUseSubquery
              && !ExpressionUtils.referencesAny(predicate, nonPartitionColumnIds)
              && canMoveToSubquery(predicate);
      if (canEvaluateInSubquery) {
        // A predicate without a call also stays in the filter. Its copy in the subquery keeps the
        // calls from running on the partitions that it rejects.
        subqueryPredicates.add(predicate);
      }
      if (!hasCallInPruningPredicate(predicate, dataColumnIds)) {
        newConjuncts.add(conjunct);
      } else if (canEvaluateInSubquery) {
        needsSubquery = true;
      } else {
        newConjuncts.add(new PostScanPredicate(conjunct));
      }
    }
    if (needsSubquery) {
      newConjuncts.add(0, buildSubqueryPredicate(scan, subqueryPredicates));
    }
    return newConjuncts.equals(conjuncts)
        ? filter
        : PlanUtils.createFilter(
            PlanUtils.combineConjuncts(newConjuncts).orElseThrow(), filter.child());
  }

  /**
   * Removes the dynamic partition pruning predicates that contain calls from the optimized {@code
   * plan}. They are only an optimization, so the join's result does not change.
   */
  static LogicalPlan removeDynamicPruningWithCalls(LogicalPlan plan) {
    if (!PlanUtils.containsDynamicPruningPattern(plan)
        || !PlanUtils.containsScalaUdfPattern(plan)) {
      return plan;
    }
    return PlanUtils.mapExpressions(
        PlanUtils.mapChildren(plan, RewritePartitionFilters::removeDynamicPruningWithCalls),
        condition ->
            ExpressionUtils.replaceOutermost(
                condition,
                node ->
                    node instanceof DynamicPruningSubquery && containsCall(node)
                        ? createLiteral(true)
                        : null));
  }

  /** Removes the {@link PostScanPredicate} wrappers, once the scans in {@code plan} are planned. */
  static SparkPlan unwrapPostScanPredicates(SparkPlan plan) {
    if (!PlanUtils.containsScalaUdfPattern(plan)) {
      return plan;
    }
    SparkPlan operator =
        PlanUtils.mapChildren(plan, RewritePartitionFilters::unwrapPostScanPredicates);
    return operator instanceof FilterExec
        ? PlanUtils.mapExpressions(operator, PostScanPredicate::unwrapAll)
        : operator;
  }

  private static LogicalPlan skipProjectsAndFilters(LogicalPlan plan) {
    return isProjectOrFilter(plan)
        ? skipProjectsAndFilters(PlanUtils.getChildren(plan).get(0))
        : plan;
  }

  /**
   * Rewrites {@code predicates} on the output of {@code plan} to read the columns of its scan, as
   * Spark does when it plans the scan.
   */
  private static List<Expression> inlineAliases(List<Expression> predicates, LogicalPlan plan) {
    if (!isProjectOrFilter(plan)) {
      return predicates;
    }
    Map<ExprId, Expression> valuesByAliasId = new HashMap<>();
    for (Expression expression : PlanUtils.getExpressions(plan)) {
      if (expression instanceof Alias alias) {
        valuesByAliasId.put(alias.exprId(), alias.child());
      }
    }
    return inlineAliases(
        predicates.stream()
            .map(predicate -> ExpressionUtils.substituteReferences(predicate, valuesByAliasId))
            .toList(),
        PlanUtils.getChildren(plan).get(0));
  }

  private static boolean isProjectOrFilter(LogicalPlan plan) {
    return plan instanceof Project || plan instanceof Filter;
  }

  /**
   * Returns true if Spark could derive a pruning predicate with a UDF call from {@code predicate}.
   * Spark considers each deterministic operand of AND and OR that reads none of {@code
   * dataColumnIds}.
   */
  private static boolean hasCallInPruningPredicate(
      Expression predicate, Set<ExprId> dataColumnIds) {
    if (predicate instanceof And || predicate instanceof Or) {
      return ExpressionUtils.getChildren(predicate).stream()
          .anyMatch(operand -> hasCallInPruningPredicate(operand, dataColumnIds));
    }
    return predicate.deterministic()
        && containsCall(predicate)
        && !ExpressionUtils.referencesAny(predicate, dataColumnIds);
  }

  private static boolean canMoveToSubquery(Expression predicate) {
    return predicate.deterministic()
        && !ExpressionUtils.anyMatch(
            predicate,
            node ->
                node instanceof PlanExpression
                    || node instanceof OuterReference
                    || node instanceof PythonUDF);
  }

  /**
   * Returns a predicate that is equivalent to the conjunction of {@code partitionPredicates}, and
   * evaluates them in a subquery. The subquery returns a UDF's error as a value: Spark wraps the
   * exception of a failed subquery, and PySpark would then not raise a {@code PythonException}.
   * {@link CaptureError} returns struct(value, error), {@code max} selects any non-null error, and
   * {@link UnwrapOrRethrow} throws it.
   */
  private static Expression buildSubqueryPredicate(
      FileTableScan scan, List<Expression> partitionPredicates) {
    Alias key = createAlias(createStruct(scan.getPartitionColumns()), "key");
    Expression condition = PlanUtils.combineConjuncts(partitionPredicates).orElseThrow();
    Alias resultOrError = createAlias(new CaptureError(condition), "outcome");
    LogicalPlan partitions =
        scan.listPartitions(
            partitionPredicates.stream().filter(predicate -> !containsCall(predicate)).toList());
    LogicalPlan evaluatedPartitions =
        PlanUtils.createProject(
            List.of(key, resultOrError), PlanUtils.coalescePartitions(1, partitions));

    Expression isSelected = createGetStructField(resultOrError.toAttribute(), 0);
    Expression selectedKeys = createCollectList(createIfElseNull(isSelected, key.toAttribute()));
    Expression anyError = createMax(createGetStructField(resultOrError.toAttribute(), 1));
    Expression subquery =
        createScalarSubquery(createStruct(List.of(selectedKeys, anyError)), evaluatedPartitions);
    return createArrayContains(new UnwrapOrRethrow(subquery), key.child());
  }
}
