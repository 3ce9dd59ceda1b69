package org.elementwise.cli;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import org.elementwise.instrumentation.Agent;

/** A copy of the agent's jar, and the {@code -javaagent} option that loads it. */
record AgentJar(Path path) {
  private static final String OPTION_PREFIX = "-javaagent:";
  private static final Pattern STANDARD_JAR_PATH =
      Pattern.compile("(?s)(.*[/\\\\])?elementwise-agent[^/\\\\]*\\.jar");

  /** Returns the jar that this process was started from. */
  static AgentJar ofCurrentProcess() {
    return new AgentJar(Agent.getJarPath());
  }

  /** Returns the version of the running agent, from its manifest. */
  static String getVersion() {
    return Objects.toString(AgentJar.class.getPackage().getImplementationVersion(), "unknown");
  }

  /**
   * Returns the {@code -javaagent} option for this jar.
   *
   * @throws CliException if an option with this path would prevent the driver from starting
   */
  String toJavaAgentOption() throws CliException {
    String pathString = path.toString();
    rejectPathIf(pathString.contains("="), "the JVM ends an agent's path at '='");
    rejectPathIf(pathString.contains("Xmx"), "Spark rejects Java options that contain 'Xmx'");
    rejectPathIf(
        pathString.codePoints().anyMatch(Character::isSupplementaryCodePoint),
        "Spark's launcher corrupts characters beyond U+FFFF");
    return OPTION_PREFIX + pathString;
  }

  /**
   * The error names SPARK_CONF_DIR, because the {@code install} subcommand copies the jar to that
   * directory.
   */
  private void rejectPathIf(boolean isInvalid, String reason) throws CliException {
    if (isInvalid) {
      throw new CliException(
          "the agent cannot be at "
              + path
              + ": "
              + reason
              + ". Set SPARK_CONF_DIR to another directory.");
    }
  }

  /** Returns true if the JVM option {@code option} loads any copy or version of this agent. */
  static boolean isAgentOption(String option) {
    if (!option.startsWith(OPTION_PREFIX)) {
      return false;
    }
    String jarPath = option.substring(OPTION_PREFIX.length()).split("=", 2)[0];
    return STANDARD_JAR_PATH.matcher(jarPath).matches() || hasAgentManifest(jarPath);
  }

  /**
   * Recognizes a renamed copy of the jar by the package prefix of its {@code Premain-Class}. The
   * rest of the class name differs between releases.
   */
  private static boolean hasAgentManifest(String jarPath) {
    try (JarFile jar = new JarFile(new File(jarPath))) {
      Manifest manifest = jar.getManifest();
      String premainClass =
          manifest == null ? null : manifest.getMainAttributes().getValue("Premain-Class");
      return premainClass != null && premainClass.startsWith("org.elementwise.");
    } catch (IOException e) {
      return false;
    }
  }
}
