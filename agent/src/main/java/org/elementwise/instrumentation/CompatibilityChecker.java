package org.elementwise.instrumentation;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.elementwise.shims.LinkageChecker;

/**
 * Checks that the Spark in the agent's class loader has everything that the agent uses, without
 * starting that Spark. A problem is the name of a missing or changed class, method or field.
 */
public final class CompatibilityChecker {
  // The classes from which LinkageChecker follows references. They are strings, because a class
  // literal would load a class that references Spark before the check has passed.
  private static final String AGENT_ROOT_CLASS = "org/elementwise/instrumentation/RuleDispatcher";
  private static final String EXTENSION_ROOT_CLASS =
      "org/elementwise/instrumentation/ExtensionRules";

  private CompatibilityChecker() {}

  /**
   * Returns the problems that prevent running as a Java agent or as a session extension. The CLI
   * calls this by reflection.
   */
  public static List<String> findAllProblems() {
    return Stream.concat(findAgentProblems().stream(), findExtensionProblems().stream())
        .distinct()
        .toList();
  }

  /** Returns the problems that prevent running as a Java agent. */
  static List<String> findAgentProblems() {
    List<String> problems = new ArrayList<>();
    for (InstrumentedMethod method : InstrumentedMethod.values()) {
      if (!canInstrument(method)) {
        problems.add(method.toString());
      }
    }
    problems.addAll(LinkageChecker.findMissingSymbols(AGENT_ROOT_CLASS));
    return problems;
  }

  /** Returns the problems that prevent running as a session extension. */
  static List<String> findExtensionProblems() {
    return LinkageChecker.findMissingSymbols(EXTENSION_ROOT_CLASS);
  }

  /** Returns a one-line message for {@code problems}, which must not be empty. */
  public static String summarizeProblems(List<String> problems) {
    return "this Spark lacks "
        + problems.get(0)
        + (problems.size() > 1 ? " and " + (problems.size() - 1) + " more" : "")
        + "; `elementwise-agent check` lists what is missing";
  }

  /** Returns true if {@code problems} is empty, and otherwise reports that the agent is off. */
  static boolean isCompatibleOrReport(List<String> problems) {
    if (!problems.isEmpty()) {
      reportAgentDisabled(summarizeProblems(problems));
    }
    return problems.isEmpty();
  }

  /** Writes to standard error, since Spark's logging library may be unavailable to the agent. */
  static void reportAgentDisabled(String reason) {
    System.err.println("elementwise-agent is off: " + reason);
  }

  private static boolean canInstrument(InstrumentedMethod method) {
    ClassLoader loader = Objects.requireNonNull(CompatibilityChecker.class.getClassLoader());
    try {
      if (HookTransformer.isInstalled()) {
        // Loading the class runs the transformer, unless the class is already loaded.
        Class.forName(method.getOwnerClassName(), /* initialize= */ false, loader);
        return HookTransformer.hasWoven(method);
      }
      // With no transformer installed, weave a copy of the class file as a dry run.
      try (InputStream classFile = loader.getResourceAsStream(method.owner + ".class")) {
        return classFile != null && Weaver.weaveClass(classFile.readAllBytes(), method) != null;
      }
    } catch (ClassNotFoundException | IOException | LinkageError | IllegalArgumentException e) {
      return false;
    }
  }
}
