package org.elementwise.instrumentation;

import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.jspecify.annotations.Nullable;

/**
 * The Java agent's entry points, which the jar's manifest names.
 *
 * <p>This class has no lambdas, because bootstrapping one would slow the startup of every JVM that
 * loads the agent.
 */
public final class Agent {
  private Agent() {}

  /** Runs for {@code -javaagent}. Catches everything, because the JVM aborts if this throws. */
  public static void premain(@Nullable String options, Instrumentation instrumentation) {
    try {
      HookTransformer.installAtStartup(instrumentation);
    } catch (Throwable error) {
      System.err.println("elementwise-agent is off: it failed to start: " + error);
    }
  }

  /** Runs when {@link DynamicAttacher} attaches the jar to a running JVM. */
  public static void agentmain(@Nullable String options, Instrumentation instrumentation)
      throws ClassNotFoundException, UnmodifiableClassException {
    HookTransformer.installInRunningJvm(instrumentation);
  }

  /** Returns the path of the jar that this class was loaded from. */
  public static Path getJarPath() {
    URL location = Agent.class.getProtectionDomain().getCodeSource().getLocation();
    return Paths.get(URI.create(location.toString()));
  }
}
