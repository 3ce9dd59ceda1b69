package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.LocalTableScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.elementwise.TestAnalyzer;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.program.BatchExpression;
import org.elementwise.shims.ScalaConverters;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;
import org.junit.jupiter.api.Test;

/** The operator for UDFs outside lambdas. Spark's own needs a SparkContext, so it is not used. */
class TopLevelOperatorTest {
  private static final LogicalPlan TABLE = TestAnalyzer.analyze("SELECT * FROM {t}");

  @Test
  void reportsAnUnknownPartitioningAsSparksOperatorDoes() {
    ElementwiseExec operator = createOperator("f(n)");
    assertThat(operator.child().outputPartitioning()).isEqualTo(SinglePartition$.MODULE$);
    assertThat(operator.outputPartitioning()).isInstanceOf(UnknownPartitioning.class);
  }

  @Test
  void makesAGuardedCallForEveryRow() {
    assertThat(getResults("if(n > 0, f(n), 0)"))
        .singleElement()
        .isInstanceOf(BatchExpression.UdfCall.class);
  }

  @Test
  void convertsAChainToOneCall() {
    assertThat(createOperator("f(g(n))").getBuildResult().formatLabel()).isEqualTo("lift[f(g)]");
  }

  @Test
  void evaluatesASharedArgumentOnce() {
    List<BatchExpression> results = getResults("f(n + 1) + g(n + 1)");
    assertThat(results.get(0).listEagerChildren().get(0))
        .isInstanceOf(BatchExpression.CommonSubexpression.class)
        .isSameAs(results.get(1).listEagerChildren().get(0));
  }

  private static List<BatchExpression> getResults(String columnSql) {
    return createOperator(columnSql).getBuildResult().program().results();
  }

  private static ElementwiseExec createOperator(String columnSql) {
    Expression column =
        ExpressionUtils.replaceOutermost(
            TestAnalyzer.resolveExpression(columnSql, TABLE),
            node ->
                node instanceof PythonUDF udf
                    ? PythonUdfCall.ofTopLevelUdf(udf, udf.evalType())
                    : null);
    SparkPlan scan =
        new LocalTableScanExec(
            ScalaConverters.toSeq(PlanUtils.getOutput(TABLE)),
            ScalaConverters.toSeq(List.of()),
            scala.Option.empty());
    return ElementwiseExec.ofTopLevelCalls(
        Optional.empty(),
        List.of(ExpressionFactory.createAlias(column, "result")),
        PythonWorkerConf.fromActiveSession(),
        new CoalesceExec(1, scan));
  }
}
