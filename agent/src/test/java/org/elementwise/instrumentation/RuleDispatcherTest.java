package org.elementwise.instrumentation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.internal.SQLConf;
import org.elementwise.TestAnalyzer;
import org.elementwise.shims.SparkErrors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RuleDispatcherTest {
  private static final String SORT_QUERY = "SELECT n, v FROM {t} ORDER BY transform(v, x -> f(x))";

  private final SQLConf sqlConf = new SQLConf();

  static Stream<Throwable> createInternalErrors() {
    return Stream.of(
        new IllegalStateException(),
        new IOException(),
        new NoSuchMethodError(),
        new StackOverflowError(),
        new AssertionError());
  }

  @ParameterizedTest
  @MethodSource("createInternalErrors")
  void internalErrorReturnsInputUnchanged(Throwable error) {
    Object plan = new Object();
    assertThat(RuleDispatcher.applyRuleSafely(plan, createThrowingRule(error))).isSameAs(plan);
  }

  @Test
  void outOfMemoryErrorPropagates() {
    OutOfMemoryError error = new OutOfMemoryError();
    assertThatThrownBy(() -> RuleDispatcher.applyRuleSafely("plan", createThrowingRule(error)))
        .isSameAs(error);
  }

  @Test
  void internalErrorDuringPlanningReturnsPlanUnchanged() {
    LogicalPlan plan = createPlanWithCalls(SORT_QUERY);
    assertThat(applyRule(RuleDispatcher::rewriteOptimizedPlan, plan)).isNotSameAs(plan);

    // This value causes a NumberFormatException inside the rule.
    sqlConf.setConfString("spark.elementwise.internal.maxRetainedBytes", "invalid");
    assertThat(applyRule(RuleDispatcher::rewriteOptimizedPlan, plan)).isSameAs(plan);
  }

  @Test
  void userErrorIsUnwrappedAndThrown() {
    // A call that reads both sides of an outer join cannot be batched.
    LogicalPlan plan =
        createPlanWithCalls("SELECT n FROM {t} FULL JOIN {u} ON exists(v, x -> f(x + m) > 0)");
    sqlConf.setConfString("spark.elementwise.onSlowPath", "fail");
    assertThatThrownBy(() -> applyRule(RuleDispatcher::rewriteOptimizedPlan, plan))
        .isInstanceOf(AnalysisException.class);
  }

  @Test
  void udfsAreReplacedOnlyIfAgentIsEnabled() {
    LogicalPlan plan = TestAnalyzer.analyze(SORT_QUERY);
    assertThat(applyRule(RuleDispatcher::replaceRemainingUdfs, plan)).isNotSameAs(plan);

    sqlConf.setConfString("spark.elementwise.enabled", "false");
    assertThat(applyRule(RuleDispatcher::replaceRemainingUdfs, plan)).isSameAs(plan);
  }

  /** Returns a plan as the planner receives it: with its UDFs replaced, under a ReturnAnswer. */
  private LogicalPlan createPlanWithCalls(String sql) {
    return new ReturnAnswer(
        (LogicalPlan) applyRule(RuleDispatcher::replaceRemainingUdfs, TestAnalyzer.analyze(sql)));
  }

  private Object applyRule(UnaryOperator<Object> rule, LogicalPlan plan) {
    return SQLConf.withExistingConf(sqlConf, () -> rule.apply(plan));
  }

  private static <T> UnaryOperator<T> createThrowingRule(Throwable error) {
    return _ -> {
      throw SparkErrors.rethrow(error);
    };
  }
}
