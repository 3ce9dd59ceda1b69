package org.elementwise.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.ElementwiseExec.NO_LIMIT;
import static org.elementwise.util.ExpressionFactory.createAlias;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CollectLimitExec;
import org.apache.spark.sql.execution.CollectTailExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.GlobalLimitExec;
import org.apache.spark.sql.execution.LocalLimitExec;
import org.apache.spark.sql.execution.LocalTableScanExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.TakeOrderedAndProjectExec;
import org.elementwise.TestAnalyzer;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.execution.ElementwiseExec;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.builder.SlowPathCallSite;
import org.elementwise.shims.ScalaConverters;
import org.elementwise.util.PlanUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import scala.collection.immutable.Seq;

/**
 * Applies the rule to physical plans that are built by hand, without a SparkContext. The expected
 * shapes show each operator with the evaluation strategies of its UDF calls.
 */
class InsertElementwiseExecTest {
  private static final String COLUMN_WITH_CALL = "transform(v, x -> f(x))";
  private static final String PREDICATE_WITH_CALL = "exists(v, x -> g(x) > 0)";

  private static final LogicalPlan TABLE = TestAnalyzer.analyze("SELECT * FROM {t}");
  private static final SparkPlan SCAN =
      new LocalTableScanExec(
          ScalaConverters.toSeq(PlanUtils.getOutput(TABLE)),
          ScalaConverters.toSeq(List.of()),
          scala.Option.empty());

  private final List<SlowPathCallSite> slowPathCallSites = new ArrayList<>();

  static Stream<Arguments> listPlansWithBatchedCalls() {
    return Stream.of(
        argumentSet(
            "projection", createProject(COLUMN_WITH_CALL, SCAN), "Elementwise lift[f](Scan)"),
        argumentSet("filter", createFilter(PREDICATE_WITH_CALL, SCAN), "Elementwise lift[g](Scan)"),
        argumentSet(
            "filter fused with projection",
            createProject(COLUMN_WITH_CALL, createFilter(PREDICATE_WITH_CALL, SCAN)),
            "Elementwise lift[g, f](Scan)"),
        argumentSet(
            "filter fused with projection without calls",
            createProject("n + 1", createFilter(PREDICATE_WITH_CALL, SCAN)),
            "Elementwise lift[g](Scan)"),
        argumentSet(
            "filter without calls is not fused",
            createProject(COLUMN_WITH_CALL, createFilter("n > 0", SCAN)),
            "Elementwise lift[f](Filter(Scan))"),
        argumentSet(
            "two projections",
            createProject("n + 1", createProject(COLUMN_WITH_CALL, SCAN)),
            "Project(Elementwise lift[f](Scan))"),
        argumentSet(
            "two filters",
            createFilter("exists(v, x -> f(x) > 0)", createFilter(PREDICATE_WITH_CALL, SCAN)),
            "Elementwise lift[f](Elementwise lift[g](Scan))"),
        argumentSet(
            "below another operator",
            createSort("n", createProject(COLUMN_WITH_CALL, SCAN)),
            "Sort(Elementwise lift[f](Scan))"),
        argumentSet(
            "projection of top-k",
            createTopK(COLUMN_WITH_CALL, SCAN),
            "Elementwise lift[f](TakeOrderedAndProject(Scan))"),
        argumentSet(
            "projection of top-k and its child",
            createTopK(COLUMN_WITH_CALL, createFilter(PREDICATE_WITH_CALL, SCAN)),
            "Elementwise lift[f](TakeOrderedAndProject(Elementwise lift[g](Scan)))"),
        argumentSet(
            "only child of top-k",
            createTopK("n + 1", createFilter(PREDICATE_WITH_CALL, SCAN)),
            "TakeOrderedAndProject(Elementwise lift[g](Scan))"));
  }

  @ParameterizedTest
  @MethodSource("listPlansWithBatchedCalls")
  void insertsOperatorAndPreservesOutput(SparkPlan plan, String expectedShape) {
    SparkPlan rewritten = applyRule(plan);

    assertThat(formatShape(rewritten)).isEqualTo(expectedShape);
    assertThat(PlanUtils.getOutput(rewritten)).isEqualTo(PlanUtils.getOutput(plan));
    assertThat(slowPathCallSites).isEmpty();
    assertThat(applyRule(rewritten)).as("second application").isSameAs(rewritten);
  }

  /** Returns plans, each with the row limit that the operator directly above the scan gets. */
  static Stream<Arguments> listLimitCases() {
    SparkPlan project = createProject(COLUMN_WITH_CALL, SCAN);
    SparkPlan filter = createFilter(PREDICATE_WITH_CALL, SCAN);
    return Stream.of(
        argumentSet("no limit", project, NO_LIMIT),
        argumentSet("collect limit", new CollectLimitExec(5, project, 0), 5L),
        argumentSet("local limit", new LocalLimitExec(5, project), 5L),
        argumentSet("global limit", new GlobalLimitExec(5, project, 0), 5L),
        argumentSet("limit that includes an offset", new CollectLimitExec(7, project, 2), 7L),
        argumentSet(
            "nearest limit", new CollectLimitExec(3, new LocalLimitExec(5, project), 0), 5L),
        argumentSet("through projection", new LocalLimitExec(5, createProject("n", project)), 5L),
        argumentSet(
            "through another Elementwise",
            new LocalLimitExec(5, createProject("transform(v, x -> g(x))", project)),
            5L),
        argumentSet("offset only", new GlobalLimitExec(-1, project, 2), NO_LIMIT),
        argumentSet("tail", new CollectTailExec(5, project), NO_LIMIT),
        argumentSet("not through sort", new LocalLimitExec(5, createSort("n", project)), NO_LIMIT),
        argumentSet("not through top-k", new LocalLimitExec(5, createTopK("n", project)), NO_LIMIT),
        argumentSet(
            "not through filter", new LocalLimitExec(5, createFilter("n > 0", project)), NO_LIMIT),
        argumentSet("not into filter with calls", new LocalLimitExec(5, filter), NO_LIMIT));
  }

  @ParameterizedTest
  @MethodSource("listLimitCases")
  void passesLimitOnlyThroughOperatorsThatKeepEveryRow(SparkPlan plan, long expectedLimit) {
    SparkPlan operator = applyRule(plan);
    while (!PlanUtils.isLeaf(getChild(operator))) {
      operator = getChild(operator);
    }

    assertThat(operator)
        .isInstanceOf(ElementwiseExec.class)
        .hasFieldOrPropertyWithValue("limit", expectedLimit);
  }

  @Test
  void copiesLogicalLinkForAdaptiveExecution() {
    SparkPlan project = createProject(COLUMN_WITH_CALL, SCAN);
    project.setTagValue(SparkPlan.LOGICAL_PLAN_TAG(), TABLE);

    assertThat(applyRule(project).logicalLink().get()).isSameAs(TABLE);
  }

  @Test
  void reportsSlowPathOfInsertedOperatorOnce() {
    SparkPlan rewritten = applyRule(createProject("aggregate(v, 0, (a, x) -> f(a, x))", SCAN));

    assertThat(formatShape(rewritten)).isEqualTo("Elementwise replay[f](Scan)");
    assertThat(applyRule(rewritten)).isSameAs(rewritten);
    assertReportedCauses(SlowPathCallSite.Cause.ACCUMULATOR);
  }

  @Test
  void convertsCallsInOtherOperatorsToCallbacksAndReportsThemOnce() {
    SparkPlan rewritten =
        applyRule(createSort(COLUMN_WITH_CALL, createFilter(PREDICATE_WITH_CALL, SCAN)));

    assertThat(formatShape(rewritten)).isEqualTo("Sort callback[f](Elementwise lift[g](Scan))");
    assertThat(applyRule(rewritten)).isSameAs(rewritten);
    assertReportedCauses(SlowPathCallSite.Cause.UNKNOWN_EVALUATION_ORDER);
  }

  @Test
  void convertsAllCallsInLowLatencyStreamToCallbacks() {
    SparkPlan plan = createProject(COLUMN_WITH_CALL, createFilter(PREDICATE_WITH_CALL, SCAN));

    SparkPlan rewritten = createRule(true).apply(plan);

    assertThat(formatShape(rewritten)).isEqualTo("Project callback[f](Filter callback[g](Scan))");
    assertThat(createRule(true).apply(rewritten)).isSameAs(rewritten);
    assertReportedCauses(
        SlowPathCallSite.Cause.LOW_LATENCY_STREAM, SlowPathCallSite.Cause.LOW_LATENCY_STREAM);
  }

  @Test
  void convertsAllCallsToCallbacksIfForced() {
    SparkPlan rewritten =
        TestAnalyzer.runWithConf(
            "spark.elementwise.internal.forceCallback",
            "true",
            () -> applyRule(createProject(COLUMN_WITH_CALL, SCAN)));

    assertThat(formatShape(rewritten)).isEqualTo("Project callback[f](Scan)");
  }

  static Stream<Arguments> listPlansWithoutCalls() {
    return Stream.of(
        argumentSet("scan", SCAN),
        argumentSet("no UDF", createProject("transform(v, x -> x)", createFilter("n > 0", SCAN))),
        argumentSet("Python UDF outside a lambda", createProject("f(n)", SCAN)),
        argumentSet("top-k", createTopK("n + 1", SCAN)));
  }

  @ParameterizedTest
  @MethodSource("listPlansWithoutCalls")
  void doesNotFireOnPlanWithoutCalls(SparkPlan plan) {
    assertThat(applyRule(plan)).isSameAs(plan);
    assertThat(slowPathCallSites).isEmpty();
  }

  private SparkPlan applyRule(SparkPlan plan) {
    return createRule(false).apply(plan);
  }

  private InsertElementwiseExec createRule(boolean isLowLatencyStream) {
    return new InsertElementwiseExec(
        PythonWorkerConf.fromActiveSession(), slowPathCallSites, isLowLatencyStream);
  }

  private void assertReportedCauses(SlowPathCallSite.Cause... expectedCauses) {
    assertThat(slowPathCallSites).map(SlowPathCallSite::cause).containsExactly(expectedCauses);
  }

  private static SparkPlan createProject(String columnSql, SparkPlan child) {
    return new ProjectExec(createProjectList(columnSql), child);
  }

  private static SparkPlan createFilter(String conditionSql, SparkPlan child) {
    return new FilterExec(TestAnalyzer.resolveExpression(conditionSql, TABLE), child);
  }

  private static SparkPlan createSort(String keySql, SparkPlan child) {
    return new SortExec(createOrdering(keySql), false, child, 0);
  }

  private static SparkPlan createTopK(String columnSql, SparkPlan child) {
    return new TakeOrderedAndProjectExec(
        3, createOrdering("n"), createProjectList(columnSql), child, 0);
  }

  /** Returns the table's columns, which a parent may read, followed by {@code columnSql}. */
  private static Seq<NamedExpression> createProjectList(String columnSql) {
    List<NamedExpression> projectList = new ArrayList<>(PlanUtils.getOutput(TABLE));
    projectList.add(createAlias(TestAnalyzer.resolveExpression(columnSql, TABLE), "column"));
    return ScalaConverters.toSeq(projectList);
  }

  private static Seq<SortOrder> createOrdering(String keySql) {
    Expression key = TestAnalyzer.resolveExpression(keySql, TABLE);
    return ScalaConverters.toSeq(
        List.of(
            new SortOrder(
                key, Ascending$.MODULE$, NullsFirst$.MODULE$, ScalaConverters.toSeq(List.of()))));
  }

  private static SparkPlan getChild(SparkPlan unaryOperator) {
    return unaryOperator.children().head();
  }

  private static String formatShape(SparkPlan plan) {
    if (PlanUtils.isLeaf(plan)) {
      return "Scan";
    }
    String label =
        plan instanceof ElementwiseExec elementwise
            ? " " + elementwise.getBuildResult().formatLabel()
            : PlanUtils.getExpressions(plan).stream()
                .flatMap(expression -> PythonUdfCall.collectCalls(expression).stream())
                .map(call -> (call.isCallback() ? " callback[" : " unplanned[") + call.name() + "]")
                .collect(Collectors.joining());
    return plan.nodeName() + label + "(" + formatShape(getChild(plan)) + ")";
  }
}
