package org.elementwise.program.builder;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.ArrayAggregate;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.elementwise.TestAnalyzer;
import org.elementwise.util.ExpressionUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hoists the calls out of the merge function {@code (acc, x) -> body} of a fold. */
class UdfCallHoisterTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          acc + f(x)                           | f(x)
          acc + f(x) + f(x)                    | f(x)
          acc + nondet(x) + nondet(x)          | nondet(x); nondet(x)
          f(acc, g(x))                         | g(x)
          if(x > 0, acc + f(x), g(acc))        | if (((x > 0) <=> true)) f(x) else null
          if(x > 0, acc, acc + f(x))           | if (NOT ((x > 0) <=> true)) f(x) else null
          coalesce(x, acc + f(x))              | if (isnull(x)) f(x) else null
          f(x) + if(acc > 0, f(x), 0)          | f(x)
          greatest(acc, f(x, rand(1)))         | f(x, rand(1))
          """)
  void hoistsCallsWithTheirGuards(String body, String expectedValues) {
    assertThat(String.join("; ", hoistFromMergeFunction(body))).isEqualTo(expectedValues);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          acc + x                      | no call
          f(acc)                       | the argument is unbound
          if(acc > 0, f(x), 0)         | the condition is unbound
          coalesce(acc, f(x))          | the preceding operand is unbound
          acc + f(x, rand(1))          | Spark skips rand if acc is null
          """)
  void doesNotHoist(String body, String reason) {
    assertThat(hoistFromMergeFunction(body)).as(reason).isEmpty();
  }

  /** Returns the value of each hoisted expression. */
  private static List<String> hoistFromMergeFunction(String body) {
    var aggregate =
        (ArrayAggregate)
            TestAnalyzer.resolveExpression(
                "aggregate(v, 0, (acc, x) -> " + body + ")",
                TestAnalyzer.analyze("SELECT * FROM {t}"));
    ExprId accumulatorId = ExpressionUtils.getLambdaParameters(aggregate.merge()).get(0).exprId();
    UdfCallHoister hoister = UdfCallHoister.forMergeFunction(accumulatorId);
    hoister.hoistCalls(ExpressionUtils.getLambdaBody(aggregate.merge()));
    return hoister.getHoistedExpressions().stream()
        .map(hoisted -> TestAnalyzer.formatWithoutIds(hoisted.value()))
        .toList();
  }
}
