package org.elementwise.cli;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The parsed command-line arguments.
 *
 * @param sparkPath the path to Spark that the user specified, or null to use the environment
 */
record CliArguments(Command command, @Nullable String sparkPath) {
  private static final String SPARK_HOME_OPTION = "--spark-home";

  enum Command {
    CHECK,
    INSTALL,
    UNINSTALL,
    HELP,
    VERSION
  }

  /** Parses {@code arguments}, and throws {@link CliException} on a usage error. */
  static CliArguments parse(List<String> arguments) throws CliException {
    if (arguments.contains("--help") || arguments.contains("-h")) {
      return new CliArguments(Command.HELP, null);
    }
    if (arguments.contains("--version")) {
      return new CliArguments(Command.VERSION, null);
    }
    Command command = null;
    List<String> sparkPaths = new ArrayList<>();
    for (Iterator<String> iterator = arguments.iterator(); iterator.hasNext(); ) {
      String argument = iterator.next();
      if (argument.equals(SPARK_HOME_OPTION)) {
        sparkPaths.add(iterator.hasNext() ? iterator.next() : "");
      } else if (argument.startsWith(SPARK_HOME_OPTION + "=")) {
        sparkPaths.add(argument.substring(SPARK_HOME_OPTION.length() + 1));
      } else if (argument.startsWith("-")) {
        throw new CliException("unknown option " + argument);
      } else if (command == null) {
        command = parseCommand(argument);
      } else {
        sparkPaths.add(argument);
      }
    }
    if (command == null) {
      throw new CliException("no command given");
    }
    // An empty path usually comes from an unset shell variable. Treating it as absent could
    // install the agent in a different Spark than the user intended.
    if (sparkPaths.contains("")) {
      throw new CliException("the path to Spark is empty");
    }
    if (sparkPaths.size() > 1) {
      throw new CliException("more than one path to Spark: " + String.join(", ", sparkPaths));
    }
    return new CliArguments(command, sparkPaths.isEmpty() ? null : sparkPaths.get(0));
  }

  private static Command parseCommand(String name) throws CliException {
    return switch (name) {
      case "check" -> Command.CHECK;
      case "install" -> Command.INSTALL;
      case "uninstall" -> Command.UNINSTALL;
      default -> throw new CliException("unknown command " + name);
    };
  }
}
