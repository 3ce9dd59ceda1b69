package org.elementwise.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.elementwise.cli.CliArguments.Command;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CliArgumentsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "check /s",
        "check --spark-home /s",
        "check --spark-home=/s",
        "--spark-home /s check"
      })
  void sparkPathIsAcceptedAsPositionalArgumentOrOption(String commandLine) throws CliException {
    assertThat(parseCommandLine(commandLine)).isEqualTo(new CliArguments(Command.CHECK, "/s"));
  }

  @Test
  void helpOptionOverridesCommand() throws CliException {
    assertThat(parseCommandLine("install --help").command()).isEqualTo(Command.HELP);
  }

  @ParameterizedTest
  @CsvSource({
    "instal, unknown command instal",
    "check --force, unknown option --force",
    "install --spark-home, is empty",
    "install --spark-home=, is empty",
    "check /a --spark-home /b, more than one",
    "--spark-home /a, no command"
  })
  void usageErrorHasSpecificMessage(String commandLine, String expectedMessage) {
    assertThatThrownBy(() -> parseCommandLine(commandLine))
        .isInstanceOf(CliException.class)
        .hasMessageContaining(expectedMessage);
  }

  private static CliArguments parseCommandLine(String commandLine) throws CliException {
    return CliArguments.parse(List.of(commandLine.split(" ")));
  }
}
