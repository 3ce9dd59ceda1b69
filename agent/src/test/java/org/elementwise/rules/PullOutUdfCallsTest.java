package org.elementwise.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.elementwise.TestAnalyzer;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.builder.SlowPathCallSite;
import org.elementwise.util.PlanUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks the shape of rewritten plans, in which an asterisk marks each operator with UDF calls. */
class PullOutUdfCallsTest {
  private final List<SlowPathCallSite> slowPathCallSites = new ArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT * FROM {t} WHERE exists(v, x -> f(x) > 0)                      | Project(Filter*(t))
          SELECT * FROM {t} ORDER BY transform(v, x -> f(x))                    | Project(Sort(Project*(Project(t))))
          SELECT max(transform(v, x -> f(x))) FROM {t}                          | Aggregate(Project*(t))
          SELECT transform(max(v), x -> f(x)) FROM {t}                          | Project*(Aggregate(t))
          SELECT transform(max(transform(v, x -> f(x))), x -> g(x)) FROM {t}    | Project*(Aggregate(Project*(t)))
          SELECT count(*) FILTER (WHERE exists(v, x -> f(x) > 0)) FROM {t}      | Aggregate(Project*(t))
          SELECT count(*) FROM {t} GROUP BY transform(v, x -> f(x))             | Aggregate(Project*(t))
          SELECT explode(transform(v, x -> f(x))) FROM {t}                      | Project(Generate(Project*(t)))
          SELECT n FROM {t} JOIN {u} ON transform(v, x -> f(x)) = w             | Project(Join(Project*(t), u))
          SELECT n FROM {t} JOIN {u} ON n = m AND exists(v, x -> f(x, m) > 0)   | Project(Filter*(Join(t, u)))
          SELECT n FROM {t} LEFT JOIN {u} ON n = m AND exists(v, x -> f(x) > m) | Project(Join(Project*(t), u))
          SELECT n FROM {t} LEFT JOIN {u} ON n = m AND exists(w, x -> f(x) > n) | Project(Join(t, Project*(u)))
          """)
  void movesCallsToProjectionsAndFilters(String sql, String expectedShape) {
    assertThat(formatShape(applyRule(TestAnalyzer.analyzeWithCalls(sql)))).isEqualTo(expectedShape);
    assertThat(slowPathCallSites).isEmpty();
  }

  @Test
  void keepsAndReportsCallOnBothSidesOfOuterJoin() {
    LogicalPlan plan =
        TestAnalyzer.analyzeWithCalls(
            "SELECT n FROM {t} LEFT JOIN {u} ON exists(v, x -> f(x, m) > 0)");

    LogicalPlan rewritten = applyRule(plan);

    assertThat(formatShape(rewritten)).isEqualTo("Project(Join*(t, u))");
    assertThat(applyRule(rewritten)).isEqualTo(rewritten);
    assertThat(slowPathCallSites)
        .map(SlowPathCallSite::cause)
        .containsExactly(SlowPathCallSite.Cause.BOTH_JOIN_SIDES);
  }

  @Test
  void doesNotFireOnPlanWithoutCalls() {
    LogicalPlan plan = TestAnalyzer.analyzeWithCalls("SELECT * FROM {t} ORDER BY f(n)");

    assertThat(applyRule(plan)).isSameAs(plan);
  }

  /** Applies the rule, and asserts that it preserves the output of {@code plan}. */
  private LogicalPlan applyRule(LogicalPlan plan) {
    LogicalPlan rewritten =
        new PullOutUdfCalls(PythonWorkerConf.fromActiveSession(), slowPathCallSites).apply(plan);
    assertThat(PlanUtils.getOutput(rewritten)).isEqualTo(PlanUtils.getOutput(plan));
    return rewritten;
  }

  private static String formatShape(LogicalPlan plan) {
    if (plan instanceof SubqueryAlias table) {
      return table.alias();
    }
    boolean hasCalls =
        PlanUtils.getExpressions(plan).stream().anyMatch(PythonUdfCall::containsCall);
    return PlanUtils.getChildren(plan).stream()
        .map(PullOutUdfCallsTest::formatShape)
        .collect(Collectors.joining(", ", plan.nodeName() + (hasCalls ? "*(" : "("), ")"));
  }
}
