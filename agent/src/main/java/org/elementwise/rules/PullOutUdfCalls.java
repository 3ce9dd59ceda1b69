package org.elementwise.rules;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPythonUDTF;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.builder.SlowPathCallSite;
import org.elementwise.shims.plan.PlanNodeAccessors;
import org.elementwise.util.PlanUtils;

/**
 * Moves {@link PythonUdfCall}s ("calls") into projections and filters, where {@link
 * InsertElementwiseExec} can batch them. It runs on the optimized plan, so that no optimizer rule
 * reacts to the added operators.
 *
 * <pre>
 * Sort(transform(a, x -> f(x)))
 *   child
 * becomes
 * Project(output of child)
 *   Sort(key)
 *     Project(*, transform(a, x -> f(x)) AS key)
 *       child
 * </pre>
 *
 * <p>Only operators that are known to evaluate their expressions are rewritten. Others, such as
 * {@code ReplaceData}, may hold a condition without evaluating it.
 */
final class PullOutUdfCalls {
  private final PythonWorkerConf workerConf;
  private final List<SlowPathCallSite> slowPathCallSites;

  /**
   * The rule appends the calls that must stay in a join condition, and so cannot be batched, to
   * {@code slowPathCallSites}, for the driver to warn about.
   */
  PullOutUdfCalls(PythonWorkerConf workerConf, List<SlowPathCallSite> slowPathCallSites) {
    this.workerConf = workerConf;
    this.slowPathCallSites = slowPathCallSites;
  }

  /** Returns a rewritten plan with the same output as {@code plan}. */
  LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan rewritten = rewriteWithExtraColumns(plan);
    List<Attribute> output = PlanUtils.getOutput(plan);
    return PlanUtils.getOutput(rewritten).size() == output.size()
        ? rewritten
        : PlanUtils.createProject(output, rewritten);
  }

  /** Returns a rewritten plan whose output may include the columns that were added for calls. */
  private LogicalPlan rewriteWithExtraColumns(LogicalPlan plan) {
    if (!PlanUtils.containsScalaUdfPattern(plan)) {
      return plan;
    }
    if (plan instanceof Project) {
      // This projection drops its child's extra columns, so apply need not add another. With two
      // projections between a limit and a sort, Spark would not plan a TakeOrderedAndProjectExec.
      return PlanUtils.mapChildren(plan, this::rewriteWithExtraColumns);
    }
    LogicalPlan operator =
        PlanUtils.mapChildren(
            plan,
            child ->
                plan instanceof Join
                    ? PlanUtils.preserveStatistics(child, apply(child))
                    : apply(child));
    if (PlanUtils.getExpressions(operator).stream().noneMatch(PythonUdfCall::containsCall)) {
      return operator;
    }
    return switch (operator) {
      case Join join -> PullOutUdfCallsFromJoin.apply(join, workerConf, slowPathCallSites);
      case Aggregate aggregate -> PullOutUdfCallsFromAggregate.apply(aggregate);
      case CollectMetrics metrics -> PullOutUdfCallsFromAggregate.apply(metrics);
      case MergeRows merge -> PullOutUdfCallsFromMergeRows.apply(merge);
      default -> evaluatesExpressionsPerRow(operator) ? moveCallsToChild(operator) : operator;
    };
  }

  /** Returns true if {@code operator} evaluates all of its expressions for every input row. */
  private static boolean evaluatesExpressionsPerRow(LogicalPlan operator) {
    return operator instanceof Sort
        || operator instanceof Generate
        || operator instanceof Window
        || operator instanceof Expand
        || operator instanceof RepartitionByExpression
        || operator instanceof RebalancePartitions
        || operator instanceof BaseEvalPython
        || operator instanceof BaseEvalPythonUDTF;
  }

  private static LogicalPlan moveCallsToChild(LogicalPlan operator) {
    ChildProjectionBuilder childProjection =
        new ChildProjectionBuilder(PlanUtils.getChildren(operator).get(0));
    LogicalPlan rewritten =
        PlanUtils.mapExpressions(operator, childProjection::replaceSubexpressionsWithColumns);
    return rewritten instanceof Generate generate
        ? PlanNodeAccessors.copyGenerate(generate, childProjection.buildPlan())
        : PlanUtils.withChildren(rewritten, childProjection.buildPlan());
  }
}
