package org.elementwise.it;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs the suites that check memory use, on the selected Spark. */
class MemoryIT {
  private final SparkInstallation spark = SparkInstallation.getSelected();

  @TempDir Path directory;

  @TestFactory
  Stream<DynamicTest> deferringRowsChangesNoResultAndRepeatsNoCall() {
    return Pytest.runCases(spark, directory, "skew", "-k", "test_tiny_memory_limit");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> largeValuesFitASmallHeap() {
    return Pytest.runCases(spark, directory, "skew", "-k", "not test_tiny_memory_limit");
  }

  @Extended
  @TestFactory
  Stream<DynamicTest> driverHeapDoesNotGrowWithTheQueryCount() {
    return Pytest.runCases(spark, directory, "load");
  }
}
