package org.elementwise.instrumentation;

import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import net.bytebuddy.agent.ByteBuddyAgent;
import org.elementwise.conf.ElementwiseConf;
import org.jspecify.annotations.Nullable;

/**
 * Implements the Python function {@code elementwise_agent.enable}, which attaches the agent to a
 * running driver.
 *
 * <p>The Python package loads this class in a temporary class loader, so the driver's class path is
 * changed only if {@link CompatibilityChecker} accepts the driver's Spark build. This class can
 * therefore belong to a different copy of the agent's classes than the one that Spark calls.
 */
public final class DynamicAttacher {
  private static final List<String> OPTIONS_THAT_DISABLE_ATTACH =
      List.of("-XX:+DisableAttachMechanism", "-XX:-EnableDynamicAgentLoading");
  private static final String USE_EXTENSION_HINT =
      ". Restart Python, and build the session with spark.jars set to elementwise_agent.jar_path()"
          + " and spark.sql.extensions to org.elementwise.ElementwiseExtensions";

  private DynamicAttacher() {}

  /**
   * Enables the agent for all sessions of this driver. The Python package calls this by name.
   *
   * @param session the running {@code SparkSession}
   * @param isAlreadyActive true if {@code session} already has the agent or the extension
   * @param warningFile the file to which {@code SlowPathLog} copies its warnings about UDF calls
   *     that cannot be batched, for the Python package to issue as Python warnings
   * @return null on success; otherwise the reason for the failure and what the user can do
   */
  public static @Nullable String enable(Object session, boolean isAlreadyActive, String warningFile)
      throws IllegalAccessException, InvocationTargetException {
    try {
      if (!isAlreadyActive) {
        String errorMessage = attachAgent();
        if (errorMessage != null) {
          return errorMessage;
        }
        Method activateAgent =
            findInstalledMethod("instrumentation.Advice", "onRunningSession", Object.class);
        if (!(Boolean) activateAgent.invoke(null, session)) {
          return "see the line that starts `elementwise-agent is off` in the driver's output";
        }
      }
      findInstalledMethod("rules.SlowPathLog", "copyTo", String.class).invoke(null, warningFile);
      return null;
    } catch (ClassNotFoundException | NoSuchMethodException | NoSuchMethodError e) {
      return "the driver has another version of it."
          + " Run `elementwise-agent install`, and restart Python";
    }
  }

  /**
   * Finds a method in the copy of the agent's classes that Spark calls. That copy is in the system
   * class loader for a Java agent, and in the context class loader for a session extension.
   *
   * @param className the class name relative to {@code org.elementwise}
   */
  private static Method findInstalledMethod(
      String className, String methodName, Class<?> parameterType)
      throws ClassNotFoundException, NoSuchMethodException {
    ClassLoader loader =
        HookTransformer.isInstalledInAnyClassLoader()
            ? ClassLoader.getSystemClassLoader()
            : Thread.currentThread().getContextClassLoader();
    return Class.forName("org.elementwise." + className, /* initialize= */ true, loader)
        .getMethod(methodName, parameterType);
  }

  /** Attaches the jar unless it is attached. Returns null on success, or else an error message. */
  private static @Nullable String attachAgent() {
    if (HookTransformer.isInstalledInAnyClassLoader()) {
      return null;
    }
    List<String> problems = CompatibilityChecker.findAgentProblems();
    if (!problems.isEmpty()) {
      return CompatibilityChecker.summarizeProblems(problems);
    }
    if (ElementwiseConf.isRegistered()) {
      return "this JVM has already loaded it as an extension of an earlier session"
          + USE_EXTENSION_HINT;
    }
    RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
    try {
      String processId = runtime.getName().split("@", 2)[0]; // The name is "pid@hostname".
      ByteBuddyAgent.attach(Agent.getJarPath().toFile(), processId);
      return null;
    } catch (IllegalStateException e) {
      return runtime.getInputArguments().stream()
              .filter(OPTIONS_THAT_DISABLE_ATTACH::contains)
              .findFirst()
              .map(option -> "the driver was started with " + option)
              .orElse("this JVM does not let an agent attach (" + e.getMessage() + ")")
          + USE_EXTENSION_HINT;
    }
  }
}
