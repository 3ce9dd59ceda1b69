package org.elementwise.compiler.types;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A compiled regular expression. The frontend's {@code regex_translation.py} rewrites CPython's
 * parse tree in Java's syntax, with the same group numbers, and documents the constructor's
 * parameters.
 */
public final class PyPattern implements PyObject {
  public final int groupCount;

  /** The number of each named group. */
  public final PyDict groupNumbers;

  /** Whether a match depends on the Unicode category of a character. */
  public final boolean usesCategories;

  public final boolean hasBackreference;

  private final List<?> unreliableGroups;
  private final byte[] firstCharacters;
  private final String asciiRegex;
  private final String unicodeRegex;

  /** Indexed by the two parameters of {@link #getJavaPattern}, as bits. */
  private final @Nullable Pattern[] javaPatterns = new Pattern[4];

  public PyPattern(
      String asciiRegex,
      String unicodeRegex,
      int groupCount,
      PyDict groupNumbers,
      List<?> unreliableGroups,
      boolean usesCategories,
      boolean hasBackreference,
      PyBytes firstCharacters) {
    this.firstCharacters = firstCharacters.data();
    this.asciiRegex = asciiRegex;
    this.unicodeRegex = unicodeRegex;
    this.groupCount = groupCount;
    this.groupNumbers = groupNumbers;
    this.unreliableGroups = unreliableGroups;
    this.usesCategories = usesCategories;
    this.hasBackreference = hasBackreference;
  }

  /**
   * Returns the Java pattern, which is compiled on first use.
   *
   * @param isForAscii whether the text to search is ASCII
   * @param mustAdvance whether to reject an empty match at the start of the search
   */
  public Pattern getJavaPattern(boolean isForAscii, boolean mustAdvance) {
    int index = (isForAscii ? 2 : 0) + (mustAdvance ? 1 : 0);
    Pattern pattern = javaPatterns[index];
    if (pattern == null) {
      String regex = isForAscii ? asciiRegex : unicodeRegex;
      pattern = Pattern.compile(mustAdvance ? "(?:" + regex + ")(?!\\G)" : regex);
      javaPatterns[index] = pattern;
    }
    return pattern;
  }

  /** Returns true if no match is empty, and {@link #findPossibleStart} may be called. */
  public boolean hasFirstCharacters() {
    return firstCharacters.length > 0;
  }

  /** Returns the first offset from {@code offset} on at which a match may start, or -1. */
  public int findPossibleStart(String text, int offset) {
    for (; offset < text.length(); offset++) {
      char character = text.charAt(offset);
      if (character < firstCharacters.length
          ? firstCharacters[character] != 0
          : !Character.isLowSurrogate(character)) {
        return offset;
      }
    }
    return -1;
  }

  /**
   * Returns the number of the group that {@code group} names or numbers. {@linkplain Fallback Falls
   * back} to Python if there is none, or if Java may capture other text in it than Python.
   */
  public int resolveGroup(@Nullable Object group) {
    long number =
        PyNumbers.toLong(group instanceof String ? groupNumbers.getOrDefault(group, null) : group);
    Fallback.require(
        number >= 0
            && number <= groupCount
            && (unreliableGroups.isEmpty() || !unreliableGroups.contains(number)));
    return (int) number;
  }

  @Override
  public boolean isTruthy() {
    return true;
  }
}
