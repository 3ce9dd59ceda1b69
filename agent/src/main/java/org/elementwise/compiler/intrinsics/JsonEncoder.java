package org.elementwise.compiler.intrinsics;

import java.util.List;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.jspecify.annotations.Nullable;

/**
 * The {@linkplain Intrinsic intrinsic} for {@code json.dumps}. Jackson's generator is not used,
 * since it writes other escapes, floats and separators than Python.
 */
public final class JsonEncoder {
  private static final String ESCAPED_CHARACTERS = "\"\\\b\f\n\r\t";
  private static final String ESCAPE_LETTERS = "\"\\bfnrt";

  private final StringBuilder builder = new StringBuilder(128);
  private final boolean escapesNonAscii;
  private final boolean sortsKeys;
  private final String itemSeparator;
  private final String keySeparator;

  private JsonEncoder(boolean escapesNonAscii, boolean sortsKeys, List<?> separators) {
    Fallback.require(separators.size() == 2);
    this.escapesNonAscii = escapesNonAscii;
    this.sortsKeys = sortsKeys;
    itemSeparator = StringOps.castToString(separators.get(0));
    keySeparator = StringOps.castToString(separators.get(1));
  }

  @Intrinsic(
      value = "json.dumps",
      keywords = {"*", "ensure_ascii=", "sort_keys=", "separators="})
  public static String formatDocument(
      @Nullable Object value,
      @Nullable Object escapesNonAscii,
      @Nullable Object sortsKeys,
      @Nullable Object separators) {
    Fallback.require(separators instanceof List || Omitted.orElse(separators, null) == null);
    JsonEncoder encoder =
        new JsonEncoder(
            Omitted.toBoolean(escapesNonAscii, true),
            Omitted.toBoolean(sortsKeys, false),
            separators instanceof List<?> pair ? pair : List.of(", ", ": "));
    encoder.appendValue(value, 0);
    return encoder.builder.toString();
  }

  private void appendValue(@Nullable Object value, int depth) {
    Fallback.require(
        depth < JsonDecoder.MAX_DEPTH && builder.length() <= Fallback.MAX_STRING_LENGTH);
    switch (value) {
      case String string -> appendString(string);
      case PyDict dict -> appendObject(dict, depth);
      case List<?> items -> appendArray(items, depth);
      case null, default -> builder.append(formatScalar(value));
    }
  }

  private void appendArray(List<?> items, int depth) {
    builder.append('[');
    for (int index = 0; index < items.size(); index++) {
      builder.append(index == 0 ? "" : itemSeparator);
      appendValue(items.get(index), depth + 1);
    }
    builder.append(']');
  }

  private void appendObject(PyDict dict, int depth) {
    List<?> keys = sortsKeys ? ReductionBuiltins.sorted(dict) : SequenceOps.list(dict);
    builder.append('{');
    for (int index = 0; index < keys.size(); index++) {
      Object key = keys.get(index);
      builder.append(index == 0 ? "" : itemSeparator);
      appendString(key instanceof String string ? string : formatScalar(key));
      builder.append(keySeparator);
      appendValue(dict.getOrDefault(key, null), depth + 1);
    }
    builder.append('}');
  }

  private static String formatScalar(@Nullable Object value) {
    if (value instanceof Double number) {
      return Double.isFinite(number) ? FloatRepr.formatShortest(number) : number.toString();
    }
    Fallback.require(value == null || value instanceof Long || value instanceof Boolean);
    return String.valueOf(value);
  }

  private void appendString(String string) {
    builder.append('"');
    int runStart = 0;
    for (int offset = 0; offset < string.length(); offset++) {
      char character = string.charAt(offset);
      if (character < ' '
          || character == '"'
          || character == '\\'
          || (character > '~' && escapesNonAscii)) {
        builder.append(string.substring(runStart, offset));
        appendEscape(character);
        runStart = offset + 1;
      }
    }
    builder.append(string.substring(runStart)).append('"');
  }

  private void appendEscape(char character) {
    int index = ESCAPED_CHARACTERS.indexOf(character);
    if (index >= 0) {
      builder.append('\\').append(ESCAPE_LETTERS.charAt(index));
    } else {
      builder.append("\\u").append(Integer.toHexString(0x10000 | character), 1, 5);
    }
  }
}
