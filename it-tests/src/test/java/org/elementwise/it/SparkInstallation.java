package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A pip-installed PySpark, in the virtual environment {@code .venvs/<major.minor>}. */
record SparkInstallation(String version) {
  static final SparkInstallation OLDEST = new SparkInstallation("3.5");

  static List<SparkInstallation> listSupported() {
    return Stream.of("3.5", "4.0", "4.1", "4.2", "4.3").map(SparkInstallation::new).toList();
  }

  /** Returns the Spark that the full suite runs on. {@code -Dit.spark=4.1} selects another. */
  static SparkInstallation getSelected() {
    return new SparkInstallation(System.getProperty("it.spark", "4.3"));
  }

  Path getVenvDirectory() {
    Path venv = ProjectPaths.getRoot().resolve(".venvs").resolve(version);
    assertThat(venv).as("the environment that scripts/test creates").isDirectory();
    return venv;
  }

  Path getPython() {
    return getVenvDirectory().resolve("bin/python");
  }

  /** Returns the JDK that runs the tests, unless this Spark needs an older one. */
  Path getJavaHome() {
    Path olderJdk = getVenvDirectory().resolve("jdk");
    return Files.isDirectory(olderJdk) ? olderJdk : ProjectPaths.getJavaHome();
  }

  /** Returns the {@code pyspark} package, which is this Spark's {@code SPARK_HOME}. */
  Path getSparkHome() {
    try (Stream<Path> pythons = Files.list(getVenvDirectory().resolve("lib"))) {
      return pythons
          .map(python -> python.resolve("site-packages/pyspark"))
          .filter(Files::isDirectory)
          .findFirst()
          .orElseThrow(() -> new AssertionError("no PySpark in " + getVenvDirectory()));
    } catch (IOException exception) {
      throw new UncheckedIOException(exception);
    }
  }

  /** Returns a command that runs this environment's Python, for the driver and the workers. */
  Command createPythonCommand(Object... arguments) {
    return createDriverCommand(getPython()).withArguments(arguments);
  }

  /** Returns a command that runs {@code python} as the driver. Workers use {@link #getPython}. */
  Command createDriverCommand(Path python) {
    return Command.of(python)
        .withEnvironment("JAVA_HOME", getJavaHome())
        .withEnvironment("PYSPARK_PYTHON", getPython())
        .withEnvironment("PYTHONDONTWRITEBYTECODE", "1")
        .withEnvironment("SPARK_LOCAL_IP", "127.0.0.1");
  }

  @Override
  public String toString() {
    return "Spark " + version;
  }
}
