package org.elementwise;

import static org.elementwise.util.ExpressionFactory.createAlias;

import java.util.HashMap;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.api.python.SimplePythonFunction;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.catalog.InMemoryCatalog;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.rules.ReplacePythonUdfs;
import org.elementwise.util.PlanUtils;

/**
 * Analyzes SQL with Catalyst's analyzer, without a SparkContext or a session.
 *
 * <p>A query can read the tables <code>{t}</code>, with the columns {@code n INT} and {@code v
 * ARRAY<INT>}, and <code>{u}</code>, with the columns {@code m} and {@code w} of the same types. It
 * can call these Python UDFs with any arguments, but they cannot be evaluated:
 *
 * <ul>
 *   <li>{@code f} and {@code g}: ordinary UDFs that return an integer
 *   <li>{@code nondet}: the same, but nondeterministic
 *   <li>{@code f_decimal}: an ordinary UDF that returns a decimal
 *   <li>{@code series} and {@code iterator}: pandas UDFs of those types that return an integer
 * </ul>
 */
public final class TestAnalyzer {
  private static final String TABLE_T_SQL = "(SELECT 1 AS n, array(1) AS v) AS t";
  private static final String TABLE_U_SQL = "(SELECT 2 AS m, array(2) AS w) AS u";

  // The values of PythonEvalType.
  private static final int SQL_BATCHED_UDF = 100;
  private static final int SQL_SCALAR_PANDAS_UDF = 200;
  private static final int SQL_SCALAR_PANDAS_ITER_UDF = 204;

  private static final Analyzer ANALYZER = createAnalyzer();

  private TestAnalyzer() {}

  /** Returns the analyzed plan of {@code sql}, in which each UDF is still a {@code PythonUDF}. */
  public static LogicalPlan analyze(String sql) {
    String query = sql.replace("{t}", TABLE_T_SQL).replace("{u}", TABLE_U_SQL);
    return ANALYZER.execute(CatalystSqlParser$.MODULE$.parsePlan(query));
  }

  /** Returns the analyzed plan of {@code sql}, after {@link ReplacePythonUdfs}. */
  public static LogicalPlan analyzeWithCalls(String sql) {
    return ReplacePythonUdfs.replaceInAllOperators(analyze(sql));
  }

  /**
   * Returns the expression {@code sql}, resolved against the output of the analyzed plan {@code
   * table}, after {@link ReplacePythonUdfs}.
   */
  public static Expression resolveExpression(String sql, LogicalPlan table) {
    Expression column = createAlias(CatalystSqlParser$.MODULE$.parseExpression(sql), "column");
    LogicalPlan project =
        ReplacePythonUdfs.replaceInAllOperators(
            ANALYZER.execute(PlanUtils.createProject(List.of(column), table)));
    return ((Alias) PlanUtils.getExpressions(project).get(0)).child();
  }

  /** Returns the result of {@code action}, run with the setting {@code key} at {@code value}. */
  public static <T> T runWithConf(String key, String value, Supplier<T> action) {
    SQLConf conf = new SQLConf();
    conf.setConfString(key, value);
    return SQLConf.withExistingConf(conf, action::get);
  }

  /** Prints {@code tree} without expression ids, which differ between runs. */
  public static String formatWithoutIds(Object tree) {
    return tree.toString().replaceAll("#\\d+L?|lambda ", "");
  }

  private static Analyzer createAnalyzer() {
    FunctionRegistry registry = FunctionRegistry$.MODULE$.builtin().clone();
    registerUdf(registry, "f", SQL_BATCHED_UDF, DataTypes.IntegerType, true);
    registerUdf(registry, "g", SQL_BATCHED_UDF, DataTypes.IntegerType, true);
    registerUdf(registry, "nondet", SQL_BATCHED_UDF, DataTypes.IntegerType, false);
    registerUdf(registry, "f_decimal", SQL_BATCHED_UDF, DataTypes.createDecimalType(), true);
    registerUdf(registry, "series", SQL_SCALAR_PANDAS_UDF, DataTypes.IntegerType, true);
    registerUdf(registry, "iterator", SQL_SCALAR_PANDAS_ITER_UDF, DataTypes.IntegerType, true);
    return new Analyzer(new SessionCatalog(new InMemoryCatalog(null, null), registry));
  }

  private static void registerUdf(
      FunctionRegistry registry,
      String name,
      int evalType,
      DataType resultType,
      boolean isDeterministic) {
    // The name serves as the Python executable, so that the functions are not equal.
    var function =
        new SimplePythonFunction(
            new byte[0], new HashMap<>(), List.of(), name, "3", List.of(), null);
    registry.createOrReplaceTempFunction(
        name,
        arguments ->
            new PythonUDF(
                name,
                function,
                resultType,
                arguments,
                evalType,
                isDeterministic,
                NamedExpression.newExprId()),
        "python_udf");
  }
}
