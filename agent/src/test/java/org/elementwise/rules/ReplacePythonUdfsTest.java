package org.elementwise.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.elementwise.TestAnalyzer;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.util.PlanUtils;
import org.junit.jupiter.api.Test;

/** Checks which Python UDFs become calls, and the properties of those calls. */
class ReplacePythonUdfsTest {
  @Test
  void doesNotFireWithoutUdfInLambda() {
    LogicalPlan plan =
        TestAnalyzer.analyze(
            "SELECT f(transform(v, x -> x + 1)), transform(array(g(n)), x -> x) FROM {t}");

    assertThat(ReplacePythonUdfs.replaceInAllOperators(plan)).isSameAs(plan);
  }

  @Test
  void replacesUdfAroundLambdaButNotUdfInOtherColumn() {
    assertThat(analyzeColumns("g(transform(v, x -> f(x))), g(n)"))
        .map(
            column -> PythonUdfCall.collectCalls(column).stream().map(PythonUdfCall::name).toList())
        .containsExactly(List.of("g", "f"), List.of());
  }

  @Test
  void callIsDeterministicIfItsUdfIs() {
    assertThat(analyzeColumns("transform(v, x -> f(x)), transform(v, x -> nondet(x))"))
        .map(Expression::deterministic)
        .containsExactly(true, false);
  }

  @Test
  void callsAreEqualIfUdfAndArgumentsAre() {
    List<PythonUdfCall> calls =
        PythonUdfCall.collectCalls(
            analyzeColumns("transform(v, x -> array(f(x), f(x), g(x), f(n)))").get(0));

    assertThat(calls).map(calls.get(0)::equals).containsExactly(true, true, false, false);
  }

  private static List<Expression> analyzeColumns(String selectList) {
    return PlanUtils.getExpressions(
        TestAnalyzer.analyzeWithCalls("SELECT " + selectList + " FROM {t}"));
  }
}
