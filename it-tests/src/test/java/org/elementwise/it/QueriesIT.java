package org.elementwise.it;

import static org.elementwise.it.Pytest.NO_COMPILE;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs the query suites on the selected Spark, in local mode. */
class QueriesIT {
  private final SparkInstallation spark = SparkInstallation.getSelected();

  @TempDir Path directory;

  @TestFactory
  Stream<DynamicTest> queriesPassWithUdfsInPython() {
    return Pytest.runCases(spark, directory, "queries", NO_COMPILE);
  }

  @TestFactory
  Stream<DynamicTest> generatedQueriesMatchTheirReferences() {
    return Pytest.runCases(spark, directory, "differential", "--compile=true");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> queriesPassWithUdfsCompiled() {
    return Pytest.runCases(
        spark, directory, "queries", "--compile=true", "-m", "not compile_enabled");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> generatedQueriesMatchJvmUdfsWithUdfsInPython() {
    return Pytest.runCases(spark, directory, "differential/test_random_queries.py", NO_COMPILE);
  }
}
