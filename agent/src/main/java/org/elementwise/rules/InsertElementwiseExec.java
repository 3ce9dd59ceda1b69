package org.elementwise.rules;

import static org.elementwise.execution.ElementwiseExec.NO_LIMIT;
import static org.elementwise.expressions.PythonUdfCall.containsCall;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.CollectLimitExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.GlobalLimitExec;
import org.apache.spark.sql.execution.LimitExec;
import org.apache.spark.sql.execution.LocalLimitExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.TakeOrderedAndProjectExec;
import org.elementwise.conf.ElementwiseConf;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.execution.ElementwiseExec;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.builder.SlowPathCallSite;
import org.elementwise.shims.plan.PlanNodeAccessors;
import org.elementwise.util.PlanUtils;

/**
 * Replaces each physical projection and filter that contains {@link PythonUdfCall}s ("calls") with
 * an {@link ElementwiseExec}, which evaluates the calls in batches. A filter with calls is fused
 * with the projection above it.
 *
 * <pre>
 * Project(transform(a, x -> f(x)))
 *   Filter(exists(a, x -> g(x)))
 *     child
 * becomes
 * Elementwise(transform(a, x -> f(x)) where exists(a, x -> g(x)))
 *   child
 * </pre>
 *
 * <p>Calls in other operators become callbacks, which Spark evaluates one at a time, and are
 * reported as slow. Calls in a leaf are ignored, because a scan holds filters without evaluating
 * them. Applying the rule to its own result changes nothing.
 */
final class InsertElementwiseExec {

  private final PythonWorkerConf workerConf;
  private final List<SlowPathCallSite> slowPathCallSites;
  private final boolean isLowLatencyStream;

  /**
   * Creates the rule for one plan.
   *
   * @param slowPathCallSites receives the calls to warn about: callbacks, and calls that need a
   *     whole fold or sort to run in Python
   * @param isLowLatencyStream true for a real-time or continuous stream, where all calls become
   *     callbacks: a row must not wait for a batch, and real-time mode rejects unknown operators
   */
  InsertElementwiseExec(
      PythonWorkerConf workerConf,
      List<SlowPathCallSite> slowPathCallSites,
      boolean isLowLatencyStream) {
    this.workerConf = workerConf;
    this.slowPathCallSites = slowPathCallSites;
    this.isLowLatencyStream = isLowLatencyStream;
  }

  SparkPlan apply(SparkPlan plan) {
    return rewritePlan(plan, NO_LIMIT);
  }

  /**
   * Rewrites {@code plan} and its descendants.
   *
   * @param rowLimit the maximum number of rows that a limit above {@code plan} reads from one
   *     partition. {@link ElementwiseExec} ends a batch after that many rows, to avoid calls on
   *     rows that are never read.
   */
  private SparkPlan rewritePlan(SparkPlan plan, long rowLimit) {
    if (!PlanUtils.containsScalaUdfPattern(plan)
        || PlanUtils.isLeaf(plan)
        || plan instanceof ElementwiseExec) {
      return plan;
    }
    if (isLowLatencyStream || ElementwiseConf.isCallbackForced()) {
      return rewriteWithCallbacks(plan, rowLimit);
    }
    // A filter with no projection above it is treated as one below a projection of all its columns.
    SparkPlan input = plan instanceof ProjectExec project ? project.child() : plan;
    List<? extends Expression> projectList =
        plan instanceof ProjectExec ? PlanUtils.getExpressions(plan) : PlanUtils.getOutput(plan);
    if (input instanceof FilterExec filter && hasCalls(filter)) {
      return replaceOperator(
          plan, Optional.of(filter.condition()), projectList, NO_LIMIT, apply(filter.child()));
    }
    if (plan instanceof ProjectExec && hasCalls(plan)) {
      return replaceOperator(
          plan, Optional.empty(), projectList, rowLimit, rewritePlan(input, rowLimit));
    }
    // When a top-k (ORDER BY with LIMIT) is collected, Spark evaluates its projection on the
    // driver. So the projection moves into an ElementwiseExec above the top-k, to run in a task.
    if (plan instanceof TakeOrderedAndProjectExec topK) {
      List<Expression> topKProjectList = PlanNodeAccessors.getProjectList(topK);
      if (topKProjectList.stream().anyMatch(PythonUdfCall::containsCall)) {
        SparkPlan child = apply(PlanNodeAccessors.removeProjection(topK));
        return replaceOperator(plan, Optional.empty(), topKProjectList, rowLimit, child);
      }
    }
    return rewriteWithCallbacks(plan, rowLimit);
  }

  private SparkPlan replaceOperator(
      SparkPlan original,
      Optional<Expression> condition,
      List<? extends Expression> projectList,
      long rowLimit,
      SparkPlan child) {
    ElementwiseExec operator =
        new ElementwiseExec(condition, projectList, rowLimit, workerConf, child);
    // Adaptive execution finds an operator's logical plan through its tags.
    operator.copyTagsFrom(original);
    slowPathCallSites.addAll(operator.getBuildResult().slowPathCallSites());
    return operator;
  }

  /** Rewrites the children of {@code operator}, and turns its own calls into callbacks. */
  private SparkPlan rewriteWithCallbacks(SparkPlan operator, long rowLimit) {
    long childRowLimit = getChildRowLimit(operator, rowLimit);
    return PlanUtils.mapExpressions(
        PlanUtils.mapChildren(operator, child -> rewritePlan(child, childRowLimit)),
        this::convertToCallbacks);
  }

  private static boolean hasCalls(SparkPlan operator) {
    return PlanUtils.getExpressions(operator).stream().anyMatch(PythonUdfCall::containsCall);
  }

  /** Returns the row limit for the children of {@code operator}, whose own is {@code rowLimit}. */
  private static long getChildRowLimit(SparkPlan operator, long rowLimit) {
    // Other subclasses of LimitExec, for a tail or in a stream, read all of their input.
    boolean stopsEarly =
        operator instanceof CollectLimitExec
            || operator instanceof LocalLimitExec
            || operator instanceof GlobalLimitExec;
    // An OFFSET without a LIMIT has a negative limit.
    if (stopsEarly && operator instanceof LimitExec limit && limit.limit() >= 0) {
      return limit.limit();
    }
    return operator instanceof ProjectExec ? rowLimit : NO_LIMIT;
  }

  /**
   * Marks the calls in {@code expression} as callbacks and adds them to {@link #slowPathCallSites},
   * unless all are callbacks already.
   */
  private Expression convertToCallbacks(Expression expression) {
    if (!containsCall(expression)
        || PythonUdfCall.collectCalls(expression).stream().allMatch(PythonUdfCall::isCallback)) {
      return expression;
    }
    SlowPathCallSite.Cause cause =
        isLowLatencyStream
            ? SlowPathCallSite.Cause.LOW_LATENCY_STREAM
            : SlowPathCallSite.Cause.UNKNOWN_EVALUATION_ORDER;
    slowPathCallSites.addAll(SlowPathCallSite.findAll(expression, cause));
    return PythonUdfCall.markAsCallbacks(expression, workerConf);
  }
}
