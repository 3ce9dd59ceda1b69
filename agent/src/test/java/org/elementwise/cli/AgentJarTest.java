package org.elementwise.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentJarTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "-javaagent:/opt/elementwise-agent.jar, true",
    "-javaagent:/opt/elementwise-agent-0.1.0.jar=options, true",
    "-javaagent:/opt/elementwise-agent/other.jar, false",
    "-Dpath=/opt/elementwise-agent.jar, false"
  })
  void optionIsRecognizedByFileName(String option, boolean expected) {
    assertThat(AgentJar.isAgentOption(option)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "org.elementwise.instrumentation.Agent, true",
    "org.elementwise.entry.Agent, true", // The entry point of earlier releases.
    "com.example.Agent, false"
  })
  void renamedJarIsRecognizedByPremainClass(String premainClass, boolean expected)
      throws IOException {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", premainClass);
    Path jar = directory.resolve("renamed.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();

    assertThat(AgentJar.isAgentOption("-javaagent:" + jar)).isEqualTo(expected);
  }
}
