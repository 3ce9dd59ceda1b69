package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every symbol that the jar refers to exists in each supported Spark version. */
@Extended
class LinkageIT {
  @ParameterizedTest
  @MethodSource("org.elementwise.it.SparkInstallation#listSupported")
  void jarLinksAgainstEveryPySpark(SparkInstallation spark) {
    assertSupported(spark.getSparkHome());
  }

  /** Spark's releases from Maven Central, with the version of Scala that each is built for. */
  @ParameterizedTest
  @CsvSource({
    "3.5.0, 2.12",
    "3.5.0, 2.13",
    "4.0.0, 2.13",
    "4.1.0, 2.13",
    "4.2.0, 2.13",
    "4.3.0, 2.13"
  })
  void jarLinksAgainstTheFirstReleaseOfEachMinorVersion(String spark, String scala) {
    Path module = ProjectPaths.getRoot().resolve("it-tests");
    Path jars = module.resolve("target/sparks/" + spark + "_" + scala);
    Command.of("mvn", "--batch-mode", "--quiet", "--file", module.resolve("spark-jars.xml"))
        .withArguments("-Dspark=" + spark, "-Dscala=" + scala, "-DoutputDirectory=" + jars)
        .withTimeout(Duration.ofMinutes(10))
        .run()
        .assertSucceeded();
    assertSupported(jars);
  }

  private static void assertSupported(Path home) {
    ProcessResult result =
        Command.of(
                ProjectPaths.getJavaLauncher(), "-jar", ProjectPaths.getAgentJar(), "check", home)
            .run()
            .assertSucceeded();
    assertThat(result.stdout()).contains("supported");
  }
}
