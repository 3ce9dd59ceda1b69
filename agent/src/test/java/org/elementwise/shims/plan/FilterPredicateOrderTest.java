package org.elementwise.shims.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.internal.SQLConf;
import org.elementwise.TestAnalyzer;
import org.elementwise.util.PlanUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the order of predicates for conditions on the nullable integer columns a and b. */
class FilterPredicateOrderTest {
  private final SQLConf conf = new SQLConf();

  @Test
  void keepsTheWrittenOrderOfADeterministicCondition() {
    assertThat(getOrderedSql("a IS NOT NULL AND b > 0 AND a > 1"))
        .containsExactly("(a IS NOT NULL)", "(b > 0)", "(a > 1)");
  }

  @Test
  void movesNullChecksAfterARandomPredicate() {
    assertThat(getOrderedSql("a IS NOT NULL AND rand(1) < 0.5D AND b > 0"))
        .containsExactly("(rand(1) < 0.5D)", "(b > 0)", "(a IS NOT NULL)");
  }

  @Test
  void checksAColumnForNullBeforeAPredicateReadsIt() {
    assertThat(getOrderedSql("a + b IS NOT NULL AND rand(1) < 0.5D AND b > 0"))
        .containsExactly(
            "(rand(1) < 0.5D)", "(NOT (b IS NULL))", "(b > 0)", "((a + b) IS NOT NULL)");
  }

  @Test
  void doesNotMoveTheNullCheckOfANullTolerantExpression() {
    assertThat(getOrderedSql("coalesce(a, b) IS NOT NULL AND rand(1) < 0.5D"))
        .containsExactly("(coalesce(a, b) IS NOT NULL)", "(rand(1) < 0.5D)");
  }

  @ParameterizedTest
  @CsvSource({
    "spark.sql.codegen.wholeStage, false",
    "spark.sql.codegen.factoryMode, NO_CODEGEN",
    "spark.sql.codegen.maxFields, 1"
  })
  void doesNotSplitARandomConditionWithoutWholeStageCodegen(String key, String value) {
    conf.setConfString(key, value);
    assertThat(getOrderedSql("a > 0 AND rand(1) < 0.5D"))
        .containsExactly("((a > 0) AND (rand(1) < 0.5D))");
  }

  @Test
  void doesNotSplitARandomConditionWithACodegenFallback() {
    assertThat(getOrderedSql("exists(array(a), x -> x > 0) AND rand(1) < 0.5D")).hasSize(1);
  }

  private List<String> getOrderedSql(String condition) {
    String query = "SELECT * FROM VALUES (1, 2), (NULL, NULL) AS t(a, b) WHERE " + condition;
    Filter filter = (Filter) PlanUtils.getChildren(TestAnalyzer.analyze(query)).get(0);
    FilterExec filterExec = new FilterExec(filter.condition(), new PlanLater(filter.child()));
    List<Expression> predicates =
        SQLConf.withExistingConf(conf, () -> FilterPredicateOrder.getOrderedPredicates(filterExec));
    return predicates.stream().map(predicate -> predicate.sql().replace("t.", "")).toList();
  }
}
