package org.elementwise.instrumentation;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.elementwise.shims.plan.SessionExtensionInjector;

/**
 * Registers the agent's rules with a session's extension points. Each rule goes to the extension
 * point that is closest to the {@link InstrumentedMethod} at which the Java agent would run it.
 */
final class ExtensionRules {
  private ExtensionRules() {}

  static void injectRules(Object extensions) {
    RuleDispatcher.registerSettings();
    SessionExtensionInjector injector = new SessionExtensionInjector(extensions);
    injector.injectResolutionRule(RuleDispatcher::normalizeAliasesAndReplaceUdfs);
    injector.injectPreCboRule(plan -> (LogicalPlan) RuleDispatcher.rewritePartitionFilters(plan));
    injector.injectPrePlanningRule(plan -> (LogicalPlan) RuleDispatcher.rewriteOptimizedPlan(plan));
    injector.injectPhysicalPlanRule(plan -> (SparkPlan) RuleDispatcher.rewritePhysicalPlan(plan));
  }
}
