package org.elementwise.compiler.intrinsics;

import java.util.regex.Pattern;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code int(string)} and {@code float(string)}. Rare syntax,
 * such as underscores, the prefix "0b" and non-ASCII digits, {@linkplain Fallback falls back} to
 * Python. Other invalid text raises ValueError.
 */
public final class NumberParsing {
  private static final Pattern FLOAT_LITERAL =
      Pattern.compile("[+-]?+([0-9]++\\.?+[0-9]*+|\\.[0-9]++)([eE][+-]?+[0-9]++)?");
  static final String WHITESPACE = " \t\n\r";
  private static final int MAX_LITERAL_LENGTH = 99;

  private NumberParsing() {}

  @Intrinsic("int")
  public static long parseInt(String string) {
    return parseInt(string, 10);
  }

  @Intrinsic("int")
  public static long parseInt(String string, long base) {
    String literal = StringOps.strip(string, WHITESPACE);
    int signLength = getSignLength(literal);
    Fallback.require(base >= 2 && base <= 36 && literal.length() <= MAX_LITERAL_LENGTH);
    boolean hasHexPrefix =
        base == 16
            && (literal.startsWith("0x", signLength) || literal.startsWith("0X", signLength));
    int firstDigitIndex = signLength + (hasHexPrefix ? 2 : 0);
    ErrorClass.VALUE_ERROR.raiseIf(literal.length() == firstDigitIndex);
    long magnitude = 0;
    for (int index = firstDigitIndex; index < literal.length(); index++) {
      char character = literal.charAt(index);
      int digit = Character.digit(character, (int) base);
      if (character >= 0x80 || digit < 0) {
        Fallback.require(base == 10 || base == 16);
        throw rejectLiteral(literal, ErrorClass.VALUE_ERROR);
      }
      magnitude = NumberOps.add(NumberOps.multiply(magnitude, base), digit);
    }
    return literal.charAt(0) == '-' ? -magnitude : magnitude;
  }

  /** Has a fast path for up to {@link RoundingOps#MAX_EXACT_DIGITS} digits with no exponent. */
  @Intrinsic("float")
  public static double parseFloat(String string) {
    String literal = StringOps.strip(string, WHITESPACE);
    long unscaledValue = 0;
    int digitCount = 0;
    int integerDigitCount = -1; // Negative until the decimal point has been read.
    for (int index = getSignLength(literal); index < literal.length(); index++) {
      char character = literal.charAt(index);
      if (character >= '0' && character <= '9' && digitCount < RoundingOps.MAX_EXACT_DIGITS) {
        unscaledValue = unscaledValue * 10 + character - '0';
        digitCount++;
      } else if (character == '.' && integerDigitCount < 0) {
        integerDigitCount = digitCount;
      } else {
        return parseFloatSlowPath(literal);
      }
    }
    ErrorClass.VALUE_ERROR.raiseIf(digitCount == 0);
    int decimalPlaces = integerDigitCount < 0 ? 0 : digitCount - integerDigitCount;
    // Both operands are exact doubles, so the quotient is correctly rounded.
    double magnitude = unscaledValue / RoundingOps.POWERS_OF_TEN[decimalPlaces];
    return literal.charAt(0) == '-' ? -magnitude : magnitude;
  }

  private static double parseFloatSlowPath(String literal) {
    String unsignedLiteral = literal.substring(getSignLength(literal));
    if (isWord(unsignedLiteral, "inf") || isWord(unsignedLiteral, "infinity")) {
      return literal.charAt(0) == '-' ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
    } else if (isWord(unsignedLiteral, "nan")) {
      Fallback.require(literal.charAt(0) != '-');
      return Double.NaN;
    }
    // Double.parseDouble also accepts syntax that Python rejects, such as "1d" and "0x1p3".
    if (!isDecimalLiteral(literal)) {
      throw rejectLiteral(literal, ErrorClass.VALUE_ERROR);
    }
    return Double.parseDouble(literal);
  }

  private static boolean isWord(String text, String word) {
    return text.equalsIgnoreCase(word) && CodePoints.isAscii(text);
  }

  /** Returns true for ASCII digits with an optional sign, decimal point and exponent. */
  static boolean isDecimalLiteral(String literal) {
    Fallback.require(literal.length() <= MAX_LITERAL_LENGTH);
    return FLOAT_LITERAL.matcher(literal).matches();
  }

  /**
   * Returns the exception for a {@code literal} that is not in the common syntax. It is a fallback
   * if the literal has a character that Python might ignore or read as a digit.
   */
  static RuntimeException rejectLiteral(String literal, ErrorClass errorClass) {
    for (int offset = 0;
        offset < literal.length();
        offset = literal.offsetByCodePoints(offset, 1)) {
      int codePoint = literal.codePointAt(offset);
      boolean mayBeValid =
          codePoint < 0x80
              ? codePoint == '_' || codePoint < ' '
              : !UnicodeStability.isStable(codePoint)
                  || Character.isDigit(codePoint)
                  || CharacterClassOps.isWhitespace(codePoint);
      if (mayBeValid) {
        return Fallback.getException();
      }
    }
    return errorClass.getError();
  }

  private static int getSignLength(String literal) {
    return literal.startsWith("-") || literal.startsWith("+") ? 1 : 0;
  }
}
