package org.elementwise.compiler.intrinsics;

import org.elementwise.compiler.types.Fallback;

/** Reads a Python format string or format specification from left to right. */
final class FormatScanner {
  /** The result of {@link #consumeAnyOf} if the next character does not match. */
  static final char NO_MATCH = 0;

  private final String input;
  private int index;

  FormatScanner(String input) {
    this.input = input;
  }

  boolean isAtEnd() {
    return index == input.length();
  }

  boolean isAtDigit() {
    return isAtAnyOf("0123456789");
  }

  /** Consumes and returns the next character. Throws at the end of the input. */
  char readChar() {
    return input.charAt(index++);
  }

  /** Consumes and returns the next character if it is in {@code characters}, else NO_MATCH. */
  char consumeAnyOf(String characters) {
    return isAtAnyOf(characters) ? readChar() : NO_MATCH;
  }

  /** Consumes the next character if it is {@code expected}, and returns whether it was. */
  boolean tryConsume(char expected) {
    if (isAtEnd() || input.charAt(index) != expected) {
      return false;
    }
    index++;
    return true;
  }

  /** Consumes and returns the input before the first of {@code delimiters}, or all that is left. */
  String readUntilAnyOf(String delimiters) {
    int start = index;
    while (!isAtEnd() && !isAtAnyOf(delimiters)) {
      index++;
    }
    return input.substring(start, index);
  }

  /** Consumes an unsigned decimal integer. Returns 0 if the next character is not a digit. */
  int readIntOrZero() {
    int value = 0;
    while (isAtDigit()) {
      Fallback.require(value < Fallback.MAX_STRING_LENGTH); // Also prevents an overflow.
      value = value * 10 + readChar() - '0';
    }
    return value;
  }

  /**
   * Consumes an unsigned decimal integer. {@linkplain Fallback Falls back} to Python if there is
   * none.
   */
  int readInt() {
    Fallback.require(isAtDigit());
    return readIntOrZero();
  }

  private boolean isAtAnyOf(String characters) {
    return !isAtEnd() && characters.indexOf(input.charAt(index)) >= 0;
  }
}
