package org.elementwise.instrumentation;

/**
 * Installs the agent's rules as a session extension. This class references no Spark class, so that
 * it can run {@link CompatibilityChecker} on any Spark build without failing to link.
 */
public final class ExtensionInstaller {
  private ExtensionInstaller() {}

  /**
   * Injects the rules, unless a Java agent already applies them or this Spark is incompatible.
   * Never throws, so that the session starts in any case.
   *
   * @param extensions the session's {@code SparkSessionExtensions}
   */
  public static synchronized void installRules(Object extensions) {
    try {
      if (!Advice.isJavaAgentActive()
          && CompatibilityChecker.isCompatibleOrReport(
              CompatibilityChecker.findExtensionProblems())) {
        ExtensionRules.injectRules(extensions);
      }
    } catch (Throwable error) {
      CompatibilityChecker.reportAgentDisabled(error.toString());
    }
  }
}
