package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** Paths of the checkout, the packaged jar and the JDKs. */
final class ProjectPaths {
  private ProjectPaths() {}

  static Path getRoot() {
    return Path.of(System.getProperty("it.root", "..")).toAbsolutePath().normalize();
  }

  static Path getAgentJar() {
    Path jar = getRoot().resolve("agent/target/elementwise-agent.jar");
    assertThat(jar).as("the jar that `mvn package` builds").isRegularFile();
    return jar;
  }

  /** Returns the home of an older JDK, which {@code scripts/test} installs. */
  static Path getJdkHome(int version) {
    Path home = getRoot().resolve(".venvs/jdk" + version);
    assertThat(home).as("the JDK that scripts/test installs").isDirectory();
    return home;
  }

  /** Returns the home of the JDK that runs the tests. */
  static Path getJavaHome() {
    return Path.of(System.getProperty("java.home"));
  }

  static Path getJavaLauncher() {
    return getJavaHome().resolve("bin/java");
  }
}
