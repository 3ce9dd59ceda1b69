package org.elementwise.it;

import java.nio.file.Path;
import java.util.List;

/** Runs {@code probe.py}, which starts Spark and prints the result of each named step. */
final class Probe {
  static final Path PROGRAM = Pytest.SOURCE_DIRECTORY.resolve("programs/probe.py");

  private Probe() {}

  /** Returns the command, to which the caller appends {@code key=value} settings and steps. */
  static Command createCommand(SparkInstallation spark, Path workingDirectory) {
    return spark.createPythonCommand(PROGRAM).withDirectory(workingDirectory);
  }

  /** Returns the setting that attaches {@code agents} to the driver, in this order. */
  static String formatAgentSetting(Path... agents) {
    StringBuilder setting = new StringBuilder("spark.driver.extraJavaOptions=");
    for (Path agent : agents) {
      setting.append("\"-javaagent:").append(agent).append("\" ");
    }
    return setting.toString().strip();
  }

  /** Returns the settings that load the agent as an extension. */
  static Object[] getExtensionSettings() {
    return new Object[] {
      "spark.jars=" + ProjectPaths.getAgentJar(),
      "spark.sql.extensions=org.elementwise.ElementwiseExtensions"
    };
  }

  /**
   * Returns one line per step, such as {@code lift: correct} or {@code lift: rejected by Spark}.
   */
  static List<String> parseResults(ProcessResult result) {
    String prefix = "probe ";
    return result
        .assertSucceeded()
        .stdout()
        .lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()))
        .toList();
  }
}
