package org.elementwise.instrumentation;

import org.jspecify.annotations.Nullable;

/**
 * The Spark methods that are instrumented to call a method of the agent's {@link Advice} class
 * (their "advice"). Each must be in a different class, because {@link #findByOwner} returns one
 * method for a class.
 */
enum InstrumentedMethod {
  /** Runs before the first session reads its configuration. */
  SHARED_STATE_INIT("internal/SharedState", "<init>", null, "onSharedStateInit", false),

  /** Generates the name of a column that has no alias. */
  COLUMN_NAME(
      "catalyst/util/package$",
      "toPrettySQL",
      InstrumentedMethod.EXPRESSION,
      "onColumnName",
      false),

  /** Runs in each iteration of the analyzer's resolution batch. */
  LAMBDA_RESOLUTION(
      "catalyst/analysis/ResolveLambdaVariables$",
      "apply",
      InstrumentedMethod.LOGICAL_PLAN,
      "onLambdaResolution",
      false),

  /** Would reject a Python UDF in a lambda, from Spark 4.0 on. */
  CHECK_ANALYSIS(
      "catalyst/analysis/Analyzer",
      "checkAnalysis",
      InstrumentedMethod.LOGICAL_PLAN,
      "onCheckAnalysis",
      false),

  /** The first optimizer rule after filters have been pushed down and before any scan is pruned. */
  SCAN_PRUNING(
      "execution/datasources/v2/OptimizeMetadataOnlyDeleteFromTable$",
      "apply",
      InstrumentedMethod.LOGICAL_PLAN,
      "onScanPruning",
      false),

  /** The first of the optimizer rules that extract Python UDFs into separate operators. */
  PYTHON_EXTRACTION(
      "catalyst/optimizer/ExtractPythonUDFFromJoinCondition$",
      "apply",
      InstrumentedMethod.LOGICAL_PLAN,
      "onPythonExtraction",
      false),

  /** Converts the optimized logical plan to a physical plan. */
  PLANNING(
      "execution/SparkStrategies", "plan", InstrumentedMethod.LOGICAL_PLAN, "onPlanning", false),

  /**
   * With or without adaptive execution, the last preparation rule that traverses the projections
   * and filters of a whole physical plan. The agent's operator, {@code ElementwiseExec}, replaces
   * those nodes only after this rule, because Spark's rules do not recognize the operator, and
   * would not match a plan pattern that spans it.
   */
  PHYSICAL_PLAN_PREPARATION(
      "execution/bucketing/DisableUnnecessaryBucketedScan$",
      "apply",
      InstrumentedMethod.SPARK_PLAN,
      "onPhysicalPlanPrepared",
      true);

  static final String SQL_PACKAGE = "org/apache/spark/sql/";
  private static final String EXPRESSION = SQL_PACKAGE + "catalyst/expressions/Expression";
  private static final String LOGICAL_PLAN = SQL_PACKAGE + "catalyst/plans/logical/LogicalPlan";
  private static final String SPARK_PLAN = SQL_PACKAGE + "execution/SparkPlan";
  private static final InstrumentedMethod[] VALUES = values();

  /** The internal name, with slashes, of the class that declares the method. */
  final String owner;

  final String methodName;

  /**
   * The internal name of the type of the method's first parameter, which selects the overloads to
   * instrument. If null, all overloads are instrumented, and the advice has no parameters.
   */
  final @Nullable String firstParameterType;

  /** The name of the method of {@link Advice} to call. */
  final String adviceName;

  /** True if the advice replaces the return value. Otherwise it runs on entry to the method. */
  final boolean isExitAdvice;

  InstrumentedMethod(
      String ownerInSqlPackage,
      String methodName,
      @Nullable String firstParameterType,
      String adviceName,
      boolean isExitAdvice) {
    this.owner = SQL_PACKAGE + ownerInSqlPackage;
    this.methodName = methodName;
    this.firstParameterType = firstParameterType;
    this.adviceName = adviceName;
    this.isExitAdvice = isExitAdvice;
  }

  /** Returns the method to instrument in the class {@code internalName}, or null if it has none. */
  static @Nullable InstrumentedMethod findByOwner(String internalName) {
    for (InstrumentedMethod method : VALUES) {
      if (method.owner.equals(internalName)) {
        return method;
      }
    }
    return null;
  }

  /** Returns {@link #owner} as a binary name, for {@link Class#forName}. */
  String getOwnerClassName() {
    return owner.replace('/', '.');
  }

  @Override
  public String toString() {
    return getOwnerClassName() + "." + methodName;
  }
}
