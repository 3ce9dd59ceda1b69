package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.List;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyMatch;
import org.elementwise.compiler.types.PyPattern;

/**
 * The replacement string of {@code re.sub}. It supports {@code \1} to {@code \9}, {@code \g<name>},
 * {@code \n}, {@code \t} and a doubled backslash. Any other escape {@linkplain Fallback falls back}
 * to Python.
 */
final class ReplacementTemplate {
  private ReplacementTemplate() {}

  /** Returns the parts of {@code template}: a String for literal text, and a Long for a group. */
  static List<Object> parseTemplate(String template, PyPattern pattern) {
    List<Object> parts = new ArrayList<>();
    FormatScanner scanner = new FormatScanner(template);
    for (parts.add(scanner.readUntilAnyOf("\\"));
        scanner.tryConsume('\\');
        parts.add(scanner.readUntilAnyOf("\\"))) {
      char escape = scanner.readChar();
      if (escape == 'g') {
        Fallback.require(scanner.tryConsume('<'));
        Object group =
            scanner.isAtDigit() ? (Object) (long) scanner.readInt() : scanner.readUntilAnyOf(">");
        Fallback.require(scanner.tryConsume('>'));
        parts.add((long) pattern.resolveGroup(group));
      } else if (escape >= '1' && escape <= '9') {
        Fallback.require(!scanner.isAtDigit());
        parts.add((long) pattern.resolveGroup((long) (escape - '0')));
      } else {
        Fallback.require(escape == 'n' || escape == 't' || escape == '\\');
        parts.add(escape == 'n' ? "\n" : escape == 't' ? "\t" : "\\");
      }
    }
    return parts;
  }

  static String expandTemplate(List<Object> parts, PyMatch match) {
    StringBuilder builder = new StringBuilder();
    for (Object part : parts) {
      String text = part instanceof String literal ? literal : match.getGroup(part);
      StringOps.appendWithinLimit(builder, text == null ? "" : text);
    }
    return builder.toString();
  }
}
