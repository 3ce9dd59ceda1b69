package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs the agent on the oldest and the newest supported JVMs. */
class JavaVersionsIT {
  /** Java 8 needs every desugared construct, so the default suite includes it. */
  @TestFactory
  Stream<DynamicTest> smokeCasesPassOnJava8(@TempDir Path directory) {
    return runSmokeCases(8, "classic", directory);
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> smokeCasesPassOnSeparateExecutorsOnJava8And11(@TempDir Path directory) {
    return Stream.of(8, 11).flatMap(version -> runSmokeCases(version, "cluster", directory));
  }

  private static Stream<DynamicTest> runSmokeCases(int javaVersion, String mode, Path directory) {
    Command python =
        SparkInstallation.OLDEST
            .createPythonCommand()
            .withEnvironment("JAVA_HOME", ProjectPaths.getJdkHome(javaVersion));
    return Pytest.runCases(
        python,
        "Java " + javaVersion,
        directory,
        "queries",
        "--mode=" + mode,
        Pytest.NO_COMPILE,
        "-m",
        "smoke");
  }

  @Extended
  @Test
  void checkReportsThatSparkNeedsANewerJava() {
    ProcessResult result =
        Command.of(
                ProjectPaths.getJdkHome(11).resolve("bin/java"),
                "-jar",
                ProjectPaths.getAgentJar(),
                "check",
                new SparkInstallation("4.1").getSparkHome())
            .run();

    assertThat(result.stdout() + result.stderr()).contains("needs a newer Java").hasLineCount(1);
  }

  @Extended
  @Test
  void newJvmRunsEveryPathWithNoWarningAboutTheAgent(@TempDir Path directory) {
    ProcessResult result =
        Probe.createCommand(SparkInstallation.listSupported().getLast(), directory)
            .withArguments(
                Probe.formatAgentSetting(ProjectPaths.getAgentJar()), "lift", "replay", "callback")
            .run();
    assertThat(Probe.parseResults(result))
        .containsExactly("lift: correct", "replay: correct", "callback: correct");
    // The JVM's own warnings name the class or the jar that caused them.
    assertThat(result.findLinesContaining("WARNING:"))
        .noneMatch(line -> line.contains("org.elementwise") || line.contains("-agent.jar"));
  }
}
