package org.elementwise.util;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.analysis.CheckAnalysis;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.elementwise.shims.ReflectiveMember;
import org.elementwise.shims.ScalaConverters;

/** Inspects, rewrites and creates logical and physical plans. */
public final class PlanUtils {
  private PlanUtils() {}

  /**
   * Returns false if the tree patterns of {@code plan} show that it has no {@code PythonUDF} to
   * replace by a {@code PythonUdfCall}, the agent's equivalent that Spark accepts in a lambda. A
   * UDF is replaced only in an expression that has a lambda or already has a {@code PythonUdfCall}.
   */
  public static boolean mayContainPythonUdfToReplace(QueryPlan<?> plan) {
    return containsPythonUdfPattern(plan)
        && (plan.containsPattern(TreePattern.LAMBDA_FUNCTION()) || containsScalaUdfPattern(plan));
  }

  /**
   * Tests the cached tree pattern bit that JVM UDFs and all of the agent's expressions set. If it
   * is false, {@code plan} contains no {@code PythonUdfCall}.
   */
  public static boolean containsScalaUdfPattern(QueryPlan<?> plan) {
    return plan.containsPattern(TreePattern.SCALA_UDF());
  }

  public static boolean containsDynamicPruningPattern(LogicalPlan plan) {
    return plan.containsPattern(TreePattern.DYNAMIC_PRUNING_SUBQUERY());
  }

  public static boolean isLeaf(QueryPlan<?> plan) {
    return ScalaConverters.toJavaList(ReflectiveMember.CHILDREN.invoke(plan), Object.class)
        .isEmpty();
  }

  public static List<LogicalPlan> getChildren(LogicalPlan plan) {
    return ScalaConverters.toJavaList(ReflectiveMember.CHILDREN.invoke(plan), LogicalPlan.class);
  }

  public static LogicalPlan withChildren(LogicalPlan plan, LogicalPlan... children) {
    return (LogicalPlan)
        Objects.requireNonNull(
            ReflectiveMember.WITH_NEW_CHILDREN.invoke(
                plan, ScalaConverters.toSeq(List.of(children))));
  }

  public static <P extends QueryPlan<P>> P mapChildren(P plan, UnaryOperator<P> rule) {
    return plan.mapChildren(rule::apply);
  }

  /** Returns the top-level expressions of the root operator of {@code plan}. */
  public static List<Expression> getExpressions(QueryPlan<?> plan) {
    return ScalaConverters.toJavaList(ReflectiveMember.EXPRESSIONS.invoke(plan), Expression.class);
  }

  /** Applies {@code rule} to each top-level expression of the root operator of {@code plan}. */
  @SuppressWarnings("unchecked") // In Scala, the return type is this.type.
  public static <P extends QueryPlan<P>> P mapExpressions(P plan, UnaryOperator<Expression> rule) {
    return (P) plan.mapExpressions(rule::apply);
  }

  /** Applies {@code rule} to the plan of a subquery. Returns any other expression unchanged. */
  public static Expression mapSubquery(Expression expression, UnaryOperator<LogicalPlan> rule) {
    if (!(expression instanceof SubqueryExpression subquery)) {
      return expression;
    }
    LogicalPlan rewrittenPlan = rule.apply(subquery.plan());
    return ExpressionUtils.isSameInstance(subquery.plan(), rewrittenPlan)
        ? expression
        : subquery.withNewPlan(rewrittenPlan);
  }

  public static List<Attribute> getOutput(QueryPlan<?> plan) {
    return ScalaConverters.toJavaList(ReflectiveMember.OUTPUT.invoke(plan), Attribute.class);
  }

  public static Set<ExprId> getOutputIds(LogicalPlan plan) {
    return getOutput(plan).stream().map(Attribute::exprId).collect(Collectors.toSet());
  }

  public static LogicalPlan createProject(
      List<? extends Expression> projectList, LogicalPlan child) {
    return ReflectiveMember.PROJECT.invokeStatic(
        LogicalPlan.class, ScalaConverters.toSeq(projectList), child);
  }

  public static LogicalPlan createFilter(Expression condition, LogicalPlan child) {
    return ReflectiveMember.FILTER.invokeStatic(LogicalPlan.class, condition, child);
  }

  /** Returns the plan of {@code Dataset.coalesce(partitionCount)}, which does not shuffle. */
  public static LogicalPlan coalescePartitions(int partitionCount, LogicalPlan child) {
    return ReflectiveMember.REPARTITION.invokeStatic(
        LogicalPlan.class, partitionCount, /* shuffle */ false, child);
  }

  public static LogicalPlan createOneRowRelation() {
    return ReflectiveMember.ONE_ROW_RELATION.invokeStatic(LogicalPlan.class);
  }

  /** Flattens the nested {@link And} nodes of {@code condition}, from left to right. */
  public static List<Expression> splitConjuncts(Expression condition) {
    return condition instanceof And
        ? ExpressionUtils.getChildren(condition).stream()
            .flatMap(child -> splitConjuncts(child).stream())
            .toList()
        : List.of(condition);
  }

  /** Joins {@code conjuncts} with {@link And}. Returns empty for an empty list. */
  public static Optional<Expression> combineConjuncts(List<Expression> conjuncts) {
    return conjuncts.stream().reduce(ExpressionFactory::createAnd);
  }

  /** Returns true for an inner or a cross join. */
  public static boolean isInnerLikeJoin(Join join) {
    return join.joinType() instanceof InnerLike;
  }

  /**
   * Copies the statistics of {@code original} to {@code rewritten}, and returns {@code rewritten}.
   * Spark chooses a join strategy by the estimated size of each side, so the columns that a rewrite
   * adds to a side, such as UDF results, must not change that estimate. Streaming plans are left
   * unchanged.
   */
  public static LogicalPlan preserveStatistics(LogicalPlan original, LogicalPlan rewritten) {
    if (!ExpressionUtils.isSameInstance(original, rewritten) && !original.isStreaming()) {
      rewritten.statsCache_$eq(ScalaConverters.toOption(original.stats()));
    }
    return rewritten;
  }

  /**
   * Returns true if a top-level expression of any operator in {@code plan} satisfies {@code
   * predicate}. Skips the subtrees for which {@link #containsScalaUdfPattern} is false.
   */
  public static boolean anyExpressionInUdfSubtreesMatches(
      LogicalPlan plan, Predicate<Expression> predicate) {
    return containsScalaUdfPattern(plan)
        && (getExpressions(plan).stream().anyMatch(predicate)
            || getChildren(plan).stream()
                .anyMatch(child -> anyExpressionInUdfSubtreesMatches(child, predicate)));
  }

  /**
   * Returns true if {@code plan} reads a stream in real-time or in continuous mode. The scans are
   * matched by name, because {@code RealTimeStreamScanExec} does not exist before Spark 4.1.
   */
  public static boolean isLowLatencyStream(SparkPlan plan) {
    return plan.exists(node ->
        node.nodeName().equals("RealTimeStreamScan") || node.nodeName().equals("ContinuousScan"));
  }

  /** Returns true if adaptive execution has created a stage of {@code plan}, and is replanning. */
  public static boolean containsQueryStage(QueryPlan<?> plan) {
    return plan.exists(node -> node instanceof LogicalQueryStage || node instanceof QueryStageExec);
  }

  /**
   * Runs Spark's analysis checks on {@code copy}, and marks {@code original} as analyzed if they
   * pass. {@code copy} is {@code original} after the replacement of the Python UDFs that Spark
   * would reject in a lambda.
   *
   * @param analyzer an instance of {@link CheckAnalysis}
   */
  public static void checkAnalysisOnCopy(Object analyzer, LogicalPlan copy, LogicalPlan original) {
    ((CheckAnalysis) analyzer).checkAnalysis(copy);
    original.setAnalyzed();
  }

  public static boolean containsPythonUdfPattern(QueryPlan<?> plan) {
    return plan.containsPattern(TreePattern.PYTHON_UDF());
  }

  public static SparkPlan getOnlyChild(SparkPlan unaryOperator) {
    return ((UnaryExecNode) unaryOperator).child();
  }
}
