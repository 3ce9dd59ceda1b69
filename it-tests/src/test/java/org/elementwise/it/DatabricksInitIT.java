package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the init script in a directory laid out like a Databricks node, with Apache Spark's jars.
 */
class DatabricksInitIT {
  private static final Path SCRIPT = ProjectPaths.getRoot().resolve("scripts/databricks-init.sh");

  @TempDir Path directory;
  private Path root;

  @BeforeEach
  void createNodeDirectory() throws IOException {
    root = Files.createDirectory(directory.resolve("data bricks"));
    Files.createSymbolicLink(
        root.resolve("jars"), SparkInstallation.getSelected().getSparkHome().resolve("jars"));
  }

  /** JUnit logs a warning for each symbolic link that points out of a temporary directory. */
  @AfterEach
  void deleteSymbolicLink() throws IOException {
    Files.deleteIfExists(root.resolve("jars"));
  }

  @Test
  void driverLoadsTheAgentOnceAndKeepsItsOptions() {
    createScriptCommand().run().assertSucceeded();
    createScriptCommand().run().assertSucceeded();
    assertThat(startDriver(ProjectPaths.getJavaLauncher()))
        .containsOnlyOnce("org.elementwise.instrumentation.Agent source")
        .contains("user.option = kept")
        .doesNotContain("attached twice", "is off");
  }

  @Test
  void workerNodeIsNotModified() {
    createScriptCommand().withEnvironment("DB_IS_DRIVER", "FALSE").run().assertSucceeded();
    assertThat(root.resolve("elementwise-agent")).doesNotExist();
  }

  @Test
  void theScriptNeedsNoVariableOnceItNamesTheJar() throws IOException {
    String scriptText =
        Files.readString(SCRIPT).replaceFirst("/Volumes/.*", ProjectPaths.getAgentJar().toString());

    createScriptCommand(Files.writeString(directory.resolve("edited.sh"), scriptText))
        .run()
        .assertSucceeded();

    assertThat(startDriver(ProjectPaths.getJavaLauncher()))
        .contains("org.elementwise.instrumentation.Agent source");
  }

  @Test
  void aDriverOnJava8Starts() {
    Path jdk = ProjectPaths.getJdkHome(8);

    assertThat(
            createScriptCommand()
                .withEnvironment("JAVA_HOME", jdk)
                .run()
                .assertSucceeded()
                .stderr())
        .contains("Java 8");
    assertThat(startDriver(jdk.resolve("bin/java"))).contains("user.option = kept");
  }

  @Test
  void theDriverStartsWhenTheJarIsMissing() {
    assertStartsWithoutAgent(
        createScriptCommand().withEnvironment("ELEMENTWISE_JAR", directory.resolve("no")),
        "cannot copy");
  }

  @Test
  void theDriverStartsWhenAValidJarIsReplacedByACorruptOne() throws IOException {
    createScriptCommand().run().assertSucceeded();
    Path corruptJar = Files.writeString(directory.resolve("corrupt.jar"), "not a jar");
    assertStartsWithoutAgent(
        createScriptCommand().withEnvironment("ELEMENTWISE_JAR", corruptJar), "check did not pass");
  }

  @Test
  void theDriverStartsWhenCheckFails() throws IOException {
    Files.delete(root.resolve("jars"));
    assertStartsWithoutAgent(createScriptCommand(), "check did not pass");
  }

  @Test
  void theDriverStartsWhenCheckHangs() throws IOException {
    Path java = Files.createDirectory(directory.resolve("bin")).resolve("java");
    Files.writeString(java, "#!/bin/sh\nexec sleep 600\n");
    assertThat(java.toFile().setExecutable(true)).isTrue();
    assertStartsWithoutAgent(
        createScriptCommand()
            .withEnvironment("JAVA_HOME", directory)
            .withEnvironment("ELEMENTWISE_TIMEOUT", 2),
        "check did not pass");
  }

  private void assertStartsWithoutAgent(Command script, String reason) {
    assertThat(script.run().assertSucceeded().stderr())
        .contains("elementwise-agent is off: " + reason);
    assertThat(startDriver(ProjectPaths.getJavaLauncher()))
        .contains("user.option = kept")
        .doesNotContain("org.elementwise");
  }

  private Command createScriptCommand() {
    return createScriptCommand(SCRIPT)
        .withEnvironment("ELEMENTWISE_JAR", ProjectPaths.getAgentJar());
  }

  private Command createScriptCommand(Path file) {
    return Command.of("bash", file)
        .withEnvironment("DATABRICKS_ROOT", root)
        .withEnvironment("DB_IS_DRIVER", "TRUE")
        .withEnvironment("JAVA_HOME", ProjectPaths.getJavaHome());
  }

  /** Starts a JVM with the cluster's options, and returns its list of properties and classes. */
  private String startDriver(Path java) {
    Path options = root.resolve("elementwise-agent/jvm.options");
    return Command.of(
            java,
            "-Duser.option=kept",
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:VMOptionsFile=" + options)
        .withArguments("-XshowSettings:properties", "-verbose:class", "-version")
        .run()
        .assertSucceeded()
        .toString();
  }
}
