package org.elementwise.cli;

import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Adds the agent's {@code -javaagent} option to the content of a spark-defaults.conf, and removes
 * it. Removing the option restores the original content exactly, including comments and layout.
 *
 * <p>The properties format is too irregular to edit with regular expressions alone, so the
 * expressions here only generate candidate edits. A candidate is accepted if {@link Properties},
 * which Spark also uses, parses it to the expected settings.
 */
final class JavaOptionsEditor {
  /** The administrator's setting, which a job's own {@code extraJavaOptions} does not override. */
  private static final String DEFAULT_OPTIONS_KEY = "spark.driver.defaultJavaOptions";

  private static final List<String> OPTIONS_KEYS =
      List.of(DEFAULT_OPTIONS_KEY, "spark.driver.extraJavaOptions");

  private static final String LINE_TERMINATOR = "(?:\r\n|\r|\n)";

  /** Any number of whitespace characters and line continuations. */
  private static final String WHITESPACE = "(?:[ \t\f]|\\\\" + LINE_TERMINATOR + ")*+";

  /** Matches {@link #DEFAULT_OPTIONS_KEY} and its separator, if a non-empty value follows. */
  private static final Pattern DEFAULT_OPTIONS_PREFIX =
      Pattern.compile(DEFAULT_OPTIONS_KEY + WHITESPACE + "[=:]?+" + WHITESPACE + "(?=\\S)");

  /** One of {@link #OPTIONS_KEYS} and its separator, at the end of the input. */
  private static final String TRAILING_KEY =
      "(?:" + String.join("|", OPTIONS_KEYS) + ")[ \t=:]+\\z";

  /**
   * A quoted string, as Spark's launcher parses it. The launcher's escape character is a backslash,
   * which the properties format doubles.
   */
  private static final String QUOTED_STRING = "\"(?:\\\\{4}|\\\\{2}\"|[^\"\r\n])*+\"|'[^'\r\n]*'";

  /** Matches a {@code -javaagent} option for any jar, on one line of the unparsed content. */
  private static final Pattern JAVA_AGENT_OPTION =
      Pattern.compile(
          "(?<![^\\s=:])(?=[\"']?-javaagent\\\\?:)(?:"
              + QUOTED_STRING
              + "|\\\\[^\r\n]|[^\\s\"'\\\\])++(?![\"'])");

  /** Matches the option for this agent in a parsed value, where continued lines are joined. */
  private static final Pattern PARSED_AGENT_OPTION =
      Pattern.compile("(?<!\\S)-javaagent:\\S*elementwise-agent[^/\\\\\\s]*\\.jar(?![^\\s=])");

  private JavaOptionsEditor() {}

  /**
   * Returns {@code originalContent} with the option for {@code agent} first in {@link
   * #DEFAULT_OPTIONS_KEY}, and without options for other copies of the agent.
   */
  static String addAgentOption(String originalContent, AgentJar agent) throws CliException {
    String content = removeAgentOptions(originalContent);
    String option = quoteForLauncher(agent.toJavaAgentOption());
    Map<Object, Object> expectedSettings = parseSettings(content);
    expectedSettings.merge(
        DEFAULT_OPTIONS_KEY, option, (oldValue, newValue) -> newValue + " " + oldValue);
    if (parseSettings(originalContent).equals(expectedSettings)) {
      return originalContent;
    }

    String escapedOption = escapePropertyValue(option);
    List<String> candidates = new ArrayList<>();
    for (Matcher prefix = DEFAULT_OPTIONS_PREFIX.matcher(content); prefix.find(); ) {
      int valueStart = prefix.end();
      candidates.add(
          content.substring(0, valueStart) + escapedOption + " " + content.substring(valueStart));
    }
    if (!parseSettings(content).containsKey(DEFAULT_OPTIONS_KEY)) {
      Matcher firstTerminator = Pattern.compile(LINE_TERMINATOR).matcher(content);
      String terminator = firstTerminator.find() ? firstTerminator.group() : "\n";
      String line = DEFAULT_OPTIONS_KEY + " " + escapedOption;
      boolean isTerminated = content.isEmpty() || content.endsWith("\n") || content.endsWith("\r");
      candidates.add(isTerminated ? content + line + terminator : content + terminator + line);
      // Appending fails if the last line ends with a line continuation, so also try prepending.
      candidates.add(line + terminator + content);
    }
    for (String candidate : candidates) {
      if (parseSettings(candidate).equals(expectedSettings)) {
        return candidate;
      }
    }
    throw createMultilineValueException(DEFAULT_OPTIONS_KEY);
  }

  /**
   * Returns {@code content} without the driver options that load any copy of the agent. A setting's
   * line is removed too if the agent was its only option.
   */
  static String removeAgentOptions(String content) throws CliException {
    for (Matcher match = JAVA_AGENT_OPTION.matcher(content); match.find(); ) {
      String prefix = content.substring(0, match.start());
      String suffix = content.substring(match.end()).replaceFirst("\\A ", "");
      String option = unescapePropertyValue(match.group());
      Map<Object, Object> currentSettings = parseSettings(content);
      Map<Object, Object> expectedSettings = parseSettings(prefix + suffix);
      // A match in a comment, an overridden line or an unrelated setting has no effect, and stays.
      boolean isEffective =
          OPTIONS_KEYS.stream()
              .anyMatch(
                  key -> !Objects.equals(currentSettings.get(key), expectedSettings.get(key)));
      if (isEffective && AgentJar.isAgentOption(option.replaceAll("[\"']", ""))) {
        return removeAgentOptions(joinWithoutEmptySetting(prefix, suffix, expectedSettings));
      }
    }
    for (String key : OPTIONS_KEYS) {
      if (PARSED_AGENT_OPTION.matcher(String.valueOf(parseSettings(content).get(key))).find()) {
        throw createMultilineValueException(key);
      }
    }
    return content;
  }

  /**
   * Joins the content before and after a removed option. If that leaves a key with no value, its
   * line is dropped, unless the settings would then differ from {@code expectedSettings}, as when
   * that line overrides an earlier one with the same key.
   */
  private static String joinWithoutEmptySetting(
      String prefix, String suffix, Map<Object, Object> expectedSettings) throws CliException {
    boolean wasOnlyOption =
        Pattern.compile(TRAILING_KEY).matcher(prefix).find()
            && (suffix.isEmpty() || "\r\n".indexOf(suffix.charAt(0)) >= 0);
    String contentWithoutLine =
        suffix.isEmpty()
            ? prefix.replaceFirst(LINE_TERMINATOR + "?" + TRAILING_KEY, "")
            : prefix.replaceFirst(TRAILING_KEY, "")
                + suffix.replaceFirst("\\A" + LINE_TERMINATOR, "");
    return wasOnlyOption && parseSettings(contentWithoutLine).equals(expectedSettings)
        ? contentWithoutLine
        : prefix + suffix;
  }

  private static CliException createMultilineValueException(String key) {
    return new CliException("write " + key + " and its options on one line first");
  }

  /** Parses {@code content} as Spark does, but omits any of {@link #OPTIONS_KEYS} that is empty. */
  private static Map<Object, Object> parseSettings(String content) throws CliException {
    Properties settings = new Properties();
    try {
      settings.load(new StringReader(content));
    } catch (IOException | IllegalArgumentException e) {
      throw new CliException("Spark cannot read it: " + e.getMessage());
    }
    OPTIONS_KEYS.forEach(key -> settings.remove(key, ""));
    return settings;
  }

  /** Quotes {@code option} if necessary, so that Spark's launcher parses it as one argument. */
  private static String quoteForLauncher(String option) {
    boolean needsQuotes =
        option.chars().anyMatch(c -> Character.isWhitespace(c) || "\"'\\".indexOf(c) >= 0);
    return needsQuotes ? '"' + option.replace("\\", "\\\\").replace("\"", "\\\"") + '"' : option;
  }

  /** Escapes {@code value} as printable ASCII, so that it is independent of the file's encoding. */
  private static String escapePropertyValue(String value) {
    return value
        .replace("\\", "\\\\")
        .chars()
        .mapToObj(c -> c < ' ' || c > '~' ? String.format("\\u%04x", c) : String.valueOf((char) c))
        .collect(Collectors.joining());
  }

  private static String unescapePropertyValue(String escapedValue) throws CliException {
    return String.valueOf(parseSettings("key " + escapedValue).get("key"));
  }
}
