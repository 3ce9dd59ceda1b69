package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.it.Pytest.NO_COMPILE;
import static org.elementwise.it.SparkInstallation.OLDEST;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the other supported Spark versions. Spark 3.5 differs most, so it gets the full suite. */
@Extended
class SparkVersionsIT {
  private static final String IS_SELECTED = "QueriesIT covers the selected Spark";

  private final SparkInstallation selected = SparkInstallation.getSelected();

  @TempDir Path directory;

  @TestFactory
  Stream<DynamicTest> queriesPassOnTheOldestSpark() {
    assumeFalse(selected.equals(OLDEST), IS_SELECTED);
    return Pytest.runCases(OLDEST, directory, "queries", NO_COMPILE);
  }

  @TestFactory
  Stream<DynamicTest> generatedQueriesMatchTheirReferencesOnTheOldestSpark() {
    assumeFalse(selected.equals(OLDEST), IS_SELECTED);
    return Pytest.runCases(
        OLDEST, directory, "differential", "-k", "test_random_queries", "--compile=true");
  }

  @TestFactory
  Stream<DynamicTest> topKIsPreservedOnSeparateExecutorsOfTheOldestSpark() {
    return Pytest.runCases(
        OLDEST, directory, "queries/test_plan_preservation.py", "--mode=cluster", "-m", "smoke");
  }

  @TestFactory
  Stream<DynamicTest> smokeCasesPassOnEveryOtherSpark() {
    return SparkInstallation.listSupported().stream()
        .filter(spark -> !spark.equals(selected) && !spark.equals(OLDEST))
        .flatMap(spark -> Pytest.runCases(spark, directory, "queries", NO_COMPILE, "-m", "smoke"));
  }

  @TestFactory
  Stream<DynamicTest> statementsOnDeltaAndIcebergMatchJvmUdfs() {
    return Stream.of(OLDEST, new SparkInstallation("4.1"))
        .flatMap(spark -> Pytest.runCases(spark, directory, "tables"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.5", "4.3"})
  void versionSettingIsReadableBeforeTheFirstQuery(String version) {
    ProcessResult result =
        Probe.createCommand(new SparkInstallation(version), directory)
            .withArguments(Probe.formatAgentSetting(ProjectPaths.getAgentJar()), "version")
            .run();
    assertThat(Probe.parseResults(result)).containsExactly("version: present");
  }
}
