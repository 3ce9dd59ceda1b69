package org.elementwise.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks each edit with the parsers that Spark uses: {@link Properties}, then its launcher. */
class JavaOptionsEditorTest {
  private static final String DEFAULT_KEY = "spark.driver.defaultJavaOptions";
  private static final String EXTRA_KEY = "spark.driver.extraJavaOptions";
  private static final AgentJar AGENT = new AgentJar(Path.of("/opt/elementwise-agent.jar"));
  private static final String AGENT_OPTION = "-javaagent:/opt/elementwise-agent.jar";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "spark.master local",
        "# a comment, which does not continue \\",
        "spark.master local\\",
        "spark.master local\\\r\n",
        "#" + DEFAULT_KEY + " -Da\n",
        "spark.app.name \\\n" + DEFAULT_KEY + "\n",
        "\ufeff" + DEFAULT_KEY + " -Dignored\r\n",
        DEFAULT_KEY,
        DEFAULT_KEY + "=\n",
        DEFAULT_KEY + " -Da  \n",
        "  " + DEFAULT_KEY + " : -Da='b c'\r",
        DEFAULT_KEY + "=-Da \\\r\n    -Db \\\r\n\r\nspark.master local\r\n",
        DEFAULT_KEY + " -Da\n" + DEFAULT_KEY + " -Db\n",
        DEFAULT_KEY + " -Da\n" + DEFAULT_KEY + "\n",
        DEFAULT_KEY + " -javaagent:/opt/elementwise-agent/other.jar=x\n",
        DEFAULT_KEY + " \"-Dnote=see " + AGENT_OPTION + "\"\n"
      })
  void installAddsOneOptionAndUninstallRestoresContent(String content) throws Exception {
    assertRoundTrip(content, AGENT);
  }

  @Test
  void randomContentRoundTrips() throws Exception {
    List<String> fragments =
        List.of(
            DEFAULT_KEY,
            "\n" + DEFAULT_KEY + " ",
            EXTRA_KEY,
            " ",
            "\t",
            "=",
            ":",
            "\n",
            "\r\n",
            "\r",
            "\\\n",
            "\\\r\n",
            "#",
            "!",
            "-Da",
            "'b c'",
            "\\u00e9",
            "\\t",
            "é");
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      StringBuilder content = new StringBuilder();
      random
          .ints(random.nextInt(10), 0, fragments.size())
          .mapToObj(fragments::get)
          .forEach(content::append);
      assertRoundTrip(content + (random.nextBoolean() ? "x" : "x\n"), AGENT);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/my jars/elementwise-agent.jar",
        "/it's/elementwise-agent.jar",
        "/\"q\"/elementwise-agent.jar",
        "/c\\users/elementwise-agent.jar",
        "/a\tb\n/elementwise-agent.jar",
        "/é/日/elementwise-agent.jar"
      })
  void pathWithSpecialCharactersRoundTrips(String path) throws Exception {
    assertRoundTrip(DEFAULT_KEY + " -Da\n", new AgentJar(Path.of(path)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/a=b/agent.jar", "/Xmx/agent.jar"})
  void pathThatPreventsDriverStartupIsRejected(String path) {
    assertThatThrownBy(() -> JavaOptionsEditor.addAgentOption("", new AgentJar(Path.of(path))))
        .hasMessageContaining("cannot be at " + path);
  }

  @Test
  void addedLineUsesExistingLineTerminator() throws CliException {
    assertThat(JavaOptionsEditor.addAgentOption("a b\r\n", AGENT))
        .isEqualTo("a b\r\n" + DEFAULT_KEY + " " + AGENT_OPTION + "\r\n");
  }

  @Test
  void olderAgentIsReplaced() throws CliException {
    String content =
        DEFAULT_KEY + " -Da \"-javaagent:/old one/elementwise-agent-0.0.1.jar=x\" -Db\n";
    assertThat(JavaOptionsEditor.addAgentOption(content, AGENT))
        .isEqualTo(DEFAULT_KEY + " " + AGENT_OPTION + " -Da -Db\n");
  }

  @Test
  void agentInExtraOptionsIsMovedToDefaultOptions() throws CliException {
    assertThat(JavaOptionsEditor.addAgentOption(EXTRA_KEY + " " + AGENT_OPTION + " -Da\n", AGENT))
        .isEqualTo(EXTRA_KEY + " -Da\n" + DEFAULT_KEY + " " + AGENT_OPTION + "\n");
  }

  @Test
  void uninstallClearsBothKeys() throws Exception {
    String content =
        DEFAULT_KEY
            + " -Da \\\n "
            + AGENT_OPTION
            + " \\\n -Db\n"
            + EXTRA_KEY
            + "="
            + AGENT_OPTION
            + "\n";
    assertThat(loadProperties(JavaOptionsEditor.removeAgentOptions(content)))
        .isEqualTo(Map.of(DEFAULT_KEY, "-Da -Db"));
  }

  @Test
  void uninstallRemovesOptionWithEscapedColon() throws CliException {
    assertThat(
            JavaOptionsEditor.removeAgentOptions(
                EXTRA_KEY + "=" + AGENT_OPTION.replace(":", "\\:") + "\n"))
        .isEmpty();
  }

  @Test
  void uninstallRejectsOptionSplitAcrossLines() {
    assertThatThrownBy(() ->
            JavaOptionsEditor.removeAgentOptions(
                DEFAULT_KEY + " " + AGENT_OPTION.replace("opt/", "opt/\\\n")))
        .hasMessageContaining("on one line");
  }

  @Test
  void uninstallKeepsEarlierLineOverridden() throws Exception {
    String content = DEFAULT_KEY + " -Dold\n" + DEFAULT_KEY + " " + AGENT_OPTION + "\n";
    assertThat(parseDefaultOptions(loadProperties(JavaOptionsEditor.removeAgentOptions(content))))
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"spark.driver.\\\n  defaultJavaOptions -Da\n", "dir C:\\users\n"})
  void contentThatCannotBeEditedSafelyIsRejected(String content) {
    assertThatThrownBy(() -> JavaOptionsEditor.addAgentOption(content, AGENT))
        .isInstanceOf(CliException.class);
  }

  private static void assertRoundTrip(String content, AgentJar agent) throws Exception {
    String installedContent = JavaOptionsEditor.addAgentOption(content, agent);
    Properties originalSettings = loadProperties(content);
    Properties installedSettings = loadProperties(installedContent);
    List<Object> expectedOptions = new ArrayList<>(parseDefaultOptions(originalSettings));
    expectedOptions.add(0, "-javaagent:" + agent.path());

    assertThat(parseDefaultOptions(installedSettings)).as("%s", content).isEqualTo(expectedOptions);
    originalSettings.remove(DEFAULT_KEY);
    installedSettings.remove(DEFAULT_KEY);
    assertThat(installedSettings).as("%s", content).isEqualTo(originalSettings);
    assertThat(JavaOptionsEditor.addAgentOption(installedContent, agent))
        .isEqualTo(installedContent);
    assertThat(JavaOptionsEditor.removeAgentOptions(installedContent)).isEqualTo(content);
  }

  private static Properties loadProperties(String content) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(content));
    return properties;
  }

  private static List<?> parseDefaultOptions(Properties properties)
      throws ReflectiveOperationException {
    Method parseOptionString =
        Class.forName("org.apache.spark.launcher.CommandBuilderUtils")
            .getDeclaredMethod("parseOptionString", String.class);
    parseOptionString.setAccessible(true);
    return (List<?>) parseOptionString.invoke(null, properties.getProperty(DEFAULT_KEY, "").trim());
  }
}
