package org.elementwise.instrumentation;

import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.elementwise.conf.ElementwiseConf;
import org.elementwise.rules.NormalizeGeneratedAliases;
import org.elementwise.rules.PlannerRules;
import org.elementwise.rules.ReplacePythonUdfs;
import org.elementwise.rules.RewritePartitionFilters;
import org.elementwise.rules.UserErrorWrapper;
import org.elementwise.shims.SparkErrors;
import org.elementwise.shims.SparkSessionUtils;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the agent's rules on behalf of {@link Advice}, the agent's class that instrumented Spark
 * methods call, and of {@link ExtensionRules}, which serves {@code spark.sql.extensions}. If a rule
 * fails with an internal error, this logs a warning and returns the plan unchanged, so that Spark
 * handles the query as it would without the agent.
 *
 * <p>Plans and expressions are declared as {@code Object}, because {@link Advice} must not
 * reference Spark's classes: it also runs on an incompatible Spark build, where such a reference
 * could fail to link.
 */
final class RuleDispatcher {
  private static final String AGENT_VERSION =
      String.valueOf(RuleDispatcher.class.getPackage().getImplementationVersion());

  /** Suppresses repeated warnings, since the analyzer runs a rule many times for one query. */
  private static final ThreadLocal<String> LAST_LOGGED_ERROR = new ThreadLocal<>();

  private RuleDispatcher() {}

  static void registerSettings() {
    ElementwiseConf.register(AGENT_VERSION);
  }

  static void registerSettingsInRunningSession(Object session) {
    registerSettings();
    ElementwiseConf.setVersionInSession(session, AGENT_VERSION);
  }

  /**
   * Returns the expression from which Spark should generate a column name. Spark prints the
   * arguments of a {@code PythonUDF} with expression IDs, which differ from run to run.
   */
  static Object replaceUdfsForColumnName(Object expression) {
    return applyRuleSafely(
        (Expression) expression,
        input ->
            ExpressionUtils.containsLambda(input) && ElementwiseConf.isEnabled()
                ? ReplacePythonUdfs.replaceForColumnName(input)
                : input);
  }

  /**
   * Replaces all Python UDFs of each expression that has a Python UDF in a lambda. They become
   * {@code PythonUdfCall}s, which Spark analyzes and optimizes as it does JVM UDFs.
   */
  static Object replaceUdfsDuringAnalysis(Object plan) {
    return replaceUdfs((LogicalPlan) plan, ReplacePythonUdfs::replaceInUnanalyzedOperators);
  }

  /**
   * The session extension's form of {@link #replaceUdfsDuringAnalysis}. There is no extension point
   * for {@link #replaceUdfsForColumnName}, so this also corrects the names that Spark generated.
   */
  static LogicalPlan normalizeAliasesAndReplaceUdfs(LogicalPlan plan) {
    return replaceUdfs(
        plan,
        input ->
            ReplacePythonUdfs.replaceInUnanalyzedOperators(NormalizeGeneratedAliases.apply(input)));
  }

  /**
   * Returns the plan that {@code Analyzer.checkAnalysis} should check.
   *
   * <p>A lambda that was already resolved can get here with its Python UDFs, which Spark would
   * reject. The check cannot change the caller's plan, so this method checks a copy in which the
   * UDFs are replaced, and returns a one-row relation, which passes Spark's own check. {@link
   * #replaceRemainingUdfs} later replaces the UDFs in the real plan.
   */
  static Object checkAnalysis(Object analyzer, Object plan) {
    LogicalPlan originalPlan = (LogicalPlan) plan;
    LogicalPlan planWithCalls =
        replaceUdfs(originalPlan, ReplacePythonUdfs::replaceInUnanalyzedOperators);
    if (ExpressionUtils.isSameInstance(originalPlan, planWithCalls)) {
      return originalPlan;
    }
    PlanUtils.checkAnalysisOnCopy(analyzer, planWithCalls, originalPlan);
    return PlanUtils.createOneRowRelation();
  }

  /**
   * Runs {@link RewritePartitionFilters}. That rule looks for {@code PythonUdfCall}s, so any Python
   * UDFs that analysis left in lambdas are replaced first.
   */
  static Object rewritePartitionFilters(Object plan) {
    return applyRuleSafely(
        (LogicalPlan) replaceRemainingUdfs(plan), RewritePartitionFilters::rewriteFilters);
  }

  /** Like {@link #replaceUdfsDuringAnalysis}, but includes operators that are marked analyzed. */
  static Object replaceRemainingUdfs(Object plan) {
    return replaceUdfs((LogicalPlan) plan, ReplacePythonUdfs::replaceInAllOperators);
  }

  /**
   * Runs the rules that precede physical planning, if {@code plan} is a query with a {@code
   * PythonUdfCall}.
   */
  static Object rewriteOptimizedPlan(Object plan) {
    return applyRuleSafely(
        (LogicalPlan) plan,
        input ->
            PlannerRules.isQueryWithCalls(input)
                ? PlannerRules.rewriteOptimizedPlan(input)
                : input);
  }

  /**
   * Inserts {@code ElementwiseExec}, which batches UDF calls, where {@code plan} has a {@code
   * PythonUdfCall} and, if the settings ask for it, in place of Spark's operators for Python UDFs.
   */
  static Object rewritePhysicalPlan(Object plan) {
    // A PythonUdfCall has the tree pattern SCALA_UDF, so plans without it are skipped cheaply.
    SparkPlan planWithBatchedCalls =
        applyRuleSafely(
            (SparkPlan) plan,
            input ->
                PlanUtils.containsScalaUdfPattern(input)
                    ? PlannerRules.rewritePhysicalPlan(input)
                    : input);
    return applyRuleSafely(planWithBatchedCalls, PlannerRules::replaceEvalPython);
  }

  /** Applies {@code rule} if the agent is enabled and {@code plan} may have a UDF to replace. */
  private static LogicalPlan replaceUdfs(LogicalPlan plan, UnaryOperator<LogicalPlan> rule) {
    return applyRuleSafely(
        plan,
        input -> {
          boolean shouldApply =
              PlanUtils.mayContainPythonUdfToReplace(input) && ElementwiseConf.isEnabled();
          LogicalPlan result = shouldApply ? rule.apply(input) : input;
          if (!ExpressionUtils.isSameInstance(input, result)) {
            // Send the jar to the executors now, rather than only during planning: some commands
            // evaluate expressions in tasks that are not part of any physical plan.
            SparkSessionUtils.addAgentJar();
          }
          return result;
        });
  }

  /**
   * Returns the result of {@code rule}, or {@code tree} itself if the rule has an internal error.
   * The cause of a {@link UserErrorWrapper} is meant to fail the query, and is rethrown.
   */
  static <T> T applyRuleSafely(T tree, UnaryOperator<T> rule) {
    try {
      return rule.apply(tree);
    } catch (UserErrorWrapper wrapper) {
      throw SparkErrors.rethrow(Objects.requireNonNull(wrapper.getCause()));
    } catch (Exception | LinkageError | StackOverflowError | AssertionError error) {
      logInternalError(error);
      return tree;
    }
  }

  private static void logInternalError(Throwable error) {
    StackTraceElement[] stackTrace = error.getStackTrace();
    String summary =
        (error + (stackTrace.length == 0 ? "" : " at " + stackTrace[0])).replaceAll("\\R", " ");
    if (!summary.equals(LAST_LOGGED_ERROR.get())) {
      LAST_LOGGED_ERROR.set(summary);
      Logger logger = LoggerFactory.getLogger("org.elementwise");
      logger.warn("elementwise-agent failed, and leaves this query to Spark: {}", summary);
      logger.debug("Stack trace of the internal error", error);
    }
  }
}
