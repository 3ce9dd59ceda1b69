package org.elementwise.rules;

import static org.elementwise.expressions.PythonUdfCall.containsCall;
import static org.elementwise.util.ExpressionFactory.createEqualNullSafe;
import static org.elementwise.util.ExpressionFactory.createIsNull;
import static org.elementwise.util.ExpressionFactory.createOr;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.builder.SlowPathCallSite;
import org.elementwise.program.builder.UdfCallHoister;
import org.elementwise.shims.plan.PlanNodeAccessors;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Moves the {@link PythonUdfCall}s ("calls") out of a join condition. A call in a join key moves to
 * a projection on the side that it reads. In an inner join, any other conjunct with a call moves to
 * a filter above.
 *
 * <pre>
 * Join(Inner, f(l) = r AND g(l, r))
 *   left
 *   right
 * becomes
 * Filter(g(l, r))
 *   Join(Inner, key = r)
 *     Project(*, f(l) AS key)
 *       left
 *     right
 * </pre>
 *
 * <p>In the other join types, the conjuncts stay in the condition. A call that reads one side moves
 * to that side's projection, and a call that reads both sides becomes a callback, which Spark
 * evaluates with one round trip to Python for each value.
 */
final class PullOutUdfCallsFromJoin {
  private final JoinSide left;
  private final JoinSide right;

  private PullOutUdfCallsFromJoin(Join join) {
    left = new JoinSide(join.left(), join.right());
    right = new JoinSide(join.right(), join.left());
  }

  /**
   * Rewrites {@code join}, and appends the calls that stay in its condition to {@code
   * slowPathCallSites}, for the driver to warn about.
   */
  static LogicalPlan apply(
      Join join, PythonWorkerConf workerConf, List<SlowPathCallSite> slowPathCallSites) {
    PullOutUdfCallsFromJoin rule = new PullOutUdfCallsFromJoin(join);
    boolean isStreamStreamJoin = join.left().isStreaming() && join.right().isStreaming();
    List<Expression> joinConjuncts = new ArrayList<>();
    List<Expression> filterConjuncts = new ArrayList<>();
    for (Expression conjunct : PlanUtils.splitConjuncts(PlanNodeAccessors.getJoinCondition(join))) {
      if (rule.isEquiJoinPredicate(conjunct)) {
        joinConjuncts.add(rule.pullOutKeys(conjunct));
      } else if (PlanUtils.isInnerLikeJoin(join)) {
        // The conjuncts after a moved one move too, which preserves their order. A stream-stream
        // join keeps those without calls, because Spark derives its state watermarks from them.
        boolean movesToFilter =
            containsCall(conjunct) || (!filterConjuncts.isEmpty() && !isStreamStreamJoin);
        (movesToFilter ? filterConjuncts : joinConjuncts).add(conjunct);
      } else if (PythonUdfCall.collectCalls(conjunct).stream()
          .anyMatch(PythonUdfCall::isCallback)) {
        joinConjuncts.add(conjunct); // Adaptive execution is re-planning a rewritten join.
      } else {
        Expression residual = rule.pullOutSingleSideCalls(conjunct);
        slowPathCallSites.addAll(
            SlowPathCallSite.findAll(residual, SlowPathCallSite.Cause.BOTH_JOIN_SIDES));
        // If f(0) moves to the left side, r = f(0) becomes an equality between the two sides. The
        // planner would use its operands as join keys, but the optimizer has already run, so
        // NormalizeFloatingNumbers would miss them, and -0.0 would not match 0.0. The planner takes
        // no keys from (r = f(0)) <=> true.
        boolean mayBecomeKey = isEquality(residual) && containsCall(conjunct);
        joinConjuncts.add(
            PythonUdfCall.markAsCallbacks(
                mayBecomeKey ? createEqualNullSafe(residual, true) : residual, workerConf));
      }
    }
    LogicalPlan newJoin =
        PlanNodeAccessors.copyJoin(
            join,
            PlanUtils.preserveStatistics(join.left(), rule.left.projection.buildPlan()),
            PlanUtils.preserveStatistics(join.right(), rule.right.projection.buildPlan()),
            PlanUtils.combineConjuncts(joinConjuncts));
    return PlanUtils.combineConjuncts(filterConjuncts)
        .map(condition -> PlanUtils.createFilter(condition, newJoin))
        .orElse(newJoin);
  }

  /**
   * Returns true if {@code conjunct} is an equality between the two sides, or has the form {@code a
   * = b OR isnull(a = b)}, which Spark generates for {@code NOT IN}.
   */
  private boolean isEquiJoinPredicate(Expression conjunct) {
    if (conjunct instanceof Or or && or.right() instanceof IsNull isNull) {
      return isEquiJoinPredicate(or.left()) && or.left().semanticEquals(isNull.child());
    }
    List<Expression> operands = ExpressionUtils.getChildren(conjunct);
    return isEquality(conjunct)
        && operands.stream().anyMatch(left::referencesOnlyThisSide)
        && operands.stream().anyMatch(right::referencesOnlyThisSide);
  }

  private static boolean isEquality(Expression expression) {
    return expression instanceof EqualTo || expression instanceof EqualNullSafe;
  }

  /** Replaces each key of {@code equiJoinPredicate} that has a call with a column of its side. */
  private Expression pullOutKeys(Expression equiJoinPredicate) {
    if (equiJoinPredicate instanceof Or or) {
      Expression equality = pullOutKeys(or.left());
      return createOr(equality, createIsNull(equality));
    }
    return ExpressionUtils.mapChildren(
        equiJoinPredicate,
        key ->
            (left.referencesOnlyThisSide(key) ? left : right)
                .projection.replaceSubexpressionsWithColumns(key));
  }

  private Expression pullOutSingleSideCalls(Expression conjunct) {
    return right.pullOutCalls(left.pullOutCalls(conjunct, right), left);
  }

  /**
   * Rewrites the build keys of the dynamic pruning subqueries in {@code plan} as {@link
   * #pullOutKeys} rewrites the join's keys. Spark reuses the join's broadcast for pruning only if
   * the subquery and the join have the same keys.
   */
  private static LogicalPlan pullOutPruningKeys(LogicalPlan plan) {
    if (!PlanUtils.containsDynamicPruningPattern(plan)) {
      return plan;
    }
    return PlanUtils.mapExpressions(
        PlanUtils.mapChildren(plan, PullOutUdfCallsFromJoin::pullOutPruningKeys),
        condition ->
            ExpressionUtils.transformUp(condition, PullOutUdfCallsFromJoin::pullOutBuildKeys));
  }

  private static Expression pullOutBuildKeys(Expression expression) {
    if (!(expression instanceof DynamicPruningSubquery pruning)) {
      return expression;
    }
    ChildProjectionBuilder projection = new ChildProjectionBuilder(pruning.buildQuery());
    List<Expression> keys =
        PlanNodeAccessors.getBuildKeys(pruning).stream()
            .map(projection::replaceSubexpressionsWithColumns)
            .toList();
    return PlanNodeAccessors.copyDynamicPruning(pruning, keys, projection.buildPlan());
  }

  /** One child of the join, with the projection that computes the calls on its columns. */
  private static final class JoinSide {
    final ChildProjectionBuilder projection;
    private final Set<ExprId> columnIds;
    private final Set<ExprId> otherSideColumnIds;

    /**
     * Extracts the calls that this side can compute before the join: those that read no "unbound
     * variable", which here is a column of the other side, original or added.
     */
    private final UdfCallHoister hoister;

    JoinSide(LogicalPlan plan, LogicalPlan otherSidePlan) {
      projection = new ChildProjectionBuilder(pullOutPruningKeys(plan));
      columnIds = PlanUtils.getOutputIds(plan);
      otherSideColumnIds = PlanUtils.getOutputIds(otherSidePlan);
      hoister = UdfCallHoister.forUnboundVariables(otherSideColumnIds);
    }

    /** Returns true if {@code expression} reads a column of this side, and none of the other. */
    boolean referencesOnlyThisSide(Expression expression) {
      return ExpressionUtils.referencesAny(expression, columnIds)
          && !ExpressionUtils.referencesAny(expression, otherSideColumnIds);
    }

    /**
     * Moves the calls in {@code conjunct} that do not depend on {@code otherSide} to this side's
     * projection. The join may never evaluate its condition on a row, so each added column holds
     * the call's value or its error, which is thrown only when the condition reads that column.
     */
    Expression pullOutCalls(Expression conjunct, JoinSide otherSide) {
      Expression residual = hoister.hoistCalls(conjunct);
      // Compute the calls of later conjuncts only for the rows that satisfy this conjunct, if this
      // side alone can evaluate it.
      hoister.assumeCondition(residual);
      Map<ExprId, Expression> replacements = hoister.inlineHoistedExpressions(residual);
      replacements.replaceAll((_, value) -> projection.addSpeculativeColumn(value));
      for (Expression column : replacements.values()) {
        ExpressionUtils.collectExprIds(column).forEach(otherSide.hoister::addUnboundVariable);
      }
      return ExpressionUtils.substituteReferences(residual, replacements);
    }
  }
}
