package org.elementwise.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SparkHomeLocatorTest {
  private final SparkHomeLocator locator = new SparkHomeLocator(Map.of());

  @TempDir Path rootDirectory;

  @ParameterizedTest
  @CsvSource({
    "spark, spark",
    "spark/jars, spark",
    "venv, venv/lib/python3.12/site-packages/pyspark",
    "venv, venv/Lib/site-packages/pyspark",
    "pyspark, pyspark/spark-distribution"
  })
  void eachSupportedLayoutResolvesToSparkHome(String sparkPath, String expectedHome)
      throws Exception {
    createJarIn(expectedHome + "/jars");
    assertThat(locator.findDefaultsFile(resolvePath(sparkPath)))
        .isEqualTo(rootDirectory.resolve(expectedHome + "/conf/spark-defaults.conf"));
  }

  @Test
  void explicitPathOverridesSparkHomeVariable() throws Exception {
    createJarIn("a/jars");
    createJarIn("b/jars");
    SparkHomeLocator locatorWithHome =
        new SparkHomeLocator(Map.of("SPARK_HOME", resolvePath("a"), "SPARK_CONF_DIR", ""));
    assertThat(locatorWithHome.findDefaultsFile(null)).startsWithRaw(rootDirectory.resolve("a"));
    assertThat(locatorWithHome.findDefaultsFile(resolvePath("b")))
        .startsWithRaw(rootDirectory.resolve("b"));
  }

  @Test
  void sparkConfDirIsUsedWithoutSparkInstallation() throws Exception {
    assertThat(
            new SparkHomeLocator(Map.of("SPARK_CONF_DIR", resolvePath("c"))).findDefaultsFile(null))
        .isEqualTo(rootDirectory.resolve("c/spark-defaults.conf"));
  }

  @Test
  void jarsOutsideSparkHomeHaveNoDefaultsFile() throws Exception {
    createJarIn("libraries");
    assertThat(locator.findSpark(resolvePath("libraries")).listJars()).hasSize(1);
    assertThatThrownBy(() -> locator.findDefaultsFile(resolvePath("libraries")))
        .hasMessageContaining("set SPARK_CONF_DIR");
  }

  @Test
  void directoryWithoutSparkIsRejected() {
    assertThatThrownBy(() -> locator.findSpark(resolvePath("")))
        .hasMessageContaining("no Spark in " + rootDirectory);
  }

  @Test
  void missingPysparkPythonDoesNotFallBackToDefaultInterpreter() {
    SparkHomeLocator locatorWithPython =
        new SparkHomeLocator(Map.of("PYSPARK_PYTHON", resolvePath("python")));
    assertThatThrownBy(() -> locatorWithPython.findSpark(null))
        .hasMessageContaining("no pyspark for " + resolvePath("python"));
  }

  private String resolvePath(String relativePath) {
    return rootDirectory.resolve(relativePath).toString();
  }

  private void createJarIn(String relativePath) throws IOException {
    Files.createFile(
        Files.createDirectories(rootDirectory.resolve(relativePath)).resolve("spark.jar"));
  }
}
