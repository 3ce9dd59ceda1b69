package org.elementwise.it;

import static org.elementwise.it.Pytest.NO_COMPILE;
import static org.elementwise.it.SparkInstallation.OLDEST;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs the selected Spark with a Connect server, or with executors in separate processes. */
class DeploymentModesIT {
  private final SparkInstallation spark = SparkInstallation.getSelected();

  @TempDir Path directory;

  @TestFactory
  Stream<DynamicTest> smokeCasesPassOverConnect() {
    return runQueries("connect", "smoke");
  }

  @TestFactory
  Stream<DynamicTest> smokeCasesPassOnExecutorsWithoutTheAgent() {
    return runQueries("cluster", "smoke");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> slowPathsPassOverConnect() {
    return runQueries("connect", "slow_path and not smoke");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> slowPathsPassOnExecutorsWithoutTheAgent() {
    return runQueries("cluster", "slow_path and not smoke");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> smokeCasesPassOverConnectOnSeparateExecutors() {
    return runQueries("connect-cluster", "smoke");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> injectedFaultsLoseNoRowAndLeakNoResource() {
    return Pytest.runCases(spark, directory, "faults", "--mode=cluster");
  }

  private Stream<DynamicTest> runQueries(String mode, String markers) {
    assumeFalse(
        mode.contains("connect") && spark.equals(OLDEST), "PySpark 3.5 has no Connect server");
    return Pytest.runCases(
        spark, directory, "queries", "--mode=" + mode, NO_COMPILE, "-m", markers);
  }
}
