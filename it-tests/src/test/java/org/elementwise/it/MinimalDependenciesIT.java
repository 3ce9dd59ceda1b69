package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A UDF needs no package inside a lambda that it does not need outside one. */
class MinimalDependenciesIT {
  private final SparkInstallation spark = SparkInstallation.getSelected();

  @TempDir Path directory;
  private Path minimalPython;

  @BeforeEach
  void createEnvironmentWithOnlyPySpark() throws IOException {
    spark
        .createPythonCommand("-m", "venv", "--without-pip", directory.resolve("minimal"))
        .run()
        .assertSucceeded();
    minimalPython = directory.resolve("minimal/bin/python");
    linkPackage("pyspark");
    linkPackage("py4j");
    assertThat(Command.of(minimalPython, "-c", "import pyarrow").run().stderr())
        .contains("ModuleNotFoundError");
  }

  @Test
  void everyPathWorksWhenNoProcessHasPyArrow() {
    assertEveryPathWorks(spark.createDriverCommand(minimalPython).withArguments(Probe.PROGRAM));
  }

  @Extended
  @Test
  void everyPathWorksWhenOnlyTheDriverHasPyArrow() {
    assertEveryPathWorks(spark.createPythonCommand(Probe.PROGRAM));
  }

  @Extended
  @Test
  void arrowUdfWorksWithoutNumPy() throws IOException {
    assumeFalse(List.of("3.5", "4.0").contains(spark.version()), "arrow_udf came with Spark 4.1");
    linkPackage("pyarrow");
    ProcessResult result =
        spark
            .createPythonCommand(
                Probe.PROGRAM, Probe.formatAgentSetting(ProjectPaths.getAgentJar()), "arrow")
            .withEnvironment("PYSPARK_PYTHON", minimalPython)
            .withDirectory(directory)
            .run();
    assertThat(Probe.parseResults(result)).containsExactly("arrow: correct");
  }

  private void linkPackage(String name) throws IOException {
    Path original = spark.getSparkHome().resolveSibling(name);
    Files.createSymbolicLink(
        directory.resolve("minimal").resolve(spark.getVenvDirectory().relativize(original)),
        original);
  }

  private void assertEveryPathWorks(Command probe) {
    ProcessResult result =
        probe
            .withArguments(
                Probe.formatAgentSetting(ProjectPaths.getAgentJar()), "lift", "replay", "callback")
            .withEnvironment("PYSPARK_PYTHON", minimalPython)
            .withDirectory(directory)
            .run();
    assertThat(Probe.parseResults(result))
        .containsExactly("lift: correct", "replay: correct", "callback: correct");
  }
}
