package org.elementwise.instrumentation;

/**
 * The static methods that {@link Weaver} makes Spark call. {@link InstrumentedMethod} lists where
 * each is called, and refers to them by name. This class is unrelated to Byte Buddy's {@code
 * Advice}.
 *
 * <p>This class references no Spark class, which is why the parameters are {@code Object}s. It uses
 * {@link RuleDispatcher} only after {@link CompatibilityChecker} has found all that the agent uses
 * in Spark. On an incompatible Spark, each method therefore returns its plan or expression
 * unchanged, and cannot fail to link.
 */
public final class Advice {
  private static boolean isCompatibilityChecked;
  private static volatile boolean isActive;

  private Advice() {}

  /** Activates the agent, before the application's first session reads its configuration. */
  public static synchronized void onSharedStateInit() {
    try {
      if (checkCompatibilityOnce()) {
        RuleDispatcher.registerSettings();
      }
    } catch (Throwable error) {
      isActive = false;
      CompatibilityChecker.reportAgentDisabled(error.toString());
    }
  }

  /**
   * Activates the agent for a {@code session} that started before the jar was attached. {@link
   * DynamicAttacher} calls this by reflection.
   *
   * @return false if this Spark is incompatible
   */
  public static synchronized boolean onRunningSession(Object session) {
    if (checkCompatibilityOnce()) {
      RuleDispatcher.registerSettingsInRunningSession(session);
    }
    return isActive;
  }

  /**
   * Returns true if a Java agent already applies the rules in this JVM. With {@code
   * spark.driver.userClassPathFirst}, that agent can be a copy of these classes in another class
   * loader, which is assumed to be active.
   */
  static synchronized boolean isJavaAgentActive() {
    return HookTransformer.isInstalled()
        ? checkCompatibilityOnce()
        : HookTransformer.isInstalledInAnyClassLoader();
  }

  /** Runs the compatibility check on the first call, and returns whether the agent is active. */
  private static boolean checkCompatibilityOnce() {
    if (!isCompatibilityChecked) {
      isCompatibilityChecked = true;
      isActive =
          CompatibilityChecker.isCompatibleOrReport(CompatibilityChecker.findAgentProblems());
    }
    return isActive;
  }

  public static Object onColumnName(Object unusedReceiver, Object expression) {
    return isActive ? RuleDispatcher.replaceUdfsForColumnName(expression) : expression;
  }

  public static Object onLambdaResolution(Object unusedReceiver, Object plan) {
    return isActive ? RuleDispatcher.replaceUdfsDuringAnalysis(plan) : plan;
  }

  public static Object onCheckAnalysis(Object analyzer, Object plan) {
    return isActive ? RuleDispatcher.checkAnalysis(analyzer, plan) : plan;
  }

  public static Object onScanPruning(Object unusedReceiver, Object plan) {
    return isActive ? RuleDispatcher.rewritePartitionFilters(plan) : plan;
  }

  public static Object onPythonExtraction(Object unusedReceiver, Object plan) {
    return isActive ? RuleDispatcher.replaceRemainingUdfs(plan) : plan;
  }

  public static Object onPlanning(Object unusedReceiver, Object plan) {
    return isActive ? RuleDispatcher.rewriteOptimizedPlan(plan) : plan;
  }

  public static Object onPhysicalPlanPrepared(Object plan) {
    return isActive ? RuleDispatcher.rewritePhysicalPlan(plan) : plan;
  }
}
