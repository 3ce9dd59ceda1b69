package org.elementwise.compiler.intrinsics;

import java.text.Normalizer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyBytes;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code ord}, {@code chr}, normalization, and the {@code
 * str} methods that test a character's class. See {@link UnicodeStability}.
 */
public final class CharacterClassOps {
  private static final int FIRST_CJK_IDEOGRAPH = 0x3400;

  private static final String[] LATIN_1_STRINGS =
      IntStream.range(0, 0x100)
          .mapToObj(codePoint -> String.valueOf((char) codePoint))
          .toArray(String[]::new);

  /** Normalization sorts combining marks in quadratic time, and cannot be interrupted. */
  private static final int MAX_NORMALIZED_LENGTH = 1 << 14;

  private CharacterClassOps() {}

  /** Returns true if Python treats {@code c} as whitespace. */
  static boolean isWhitespace(int c) {
    if (c < 0x80) {
      return c <= ' ' && (c >= 0x1C || (c >= '\t' && c <= '\r'));
    }
    // Java 8 follows Unicode 6.2, in which U+180E was still a space.
    return c == 0x85 || (c != 0x180E && Character.isSpaceChar(c));
  }

  /** Allocates nothing for a Latin-1 character. */
  static String toCharacterString(int codePoint) {
    return codePoint < LATIN_1_STRINGS.length
        ? LATIN_1_STRINGS[codePoint]
        : String.valueOf(Character.toChars(codePoint));
  }

  @Intrinsic("ord")
  public static long ord(String character) {
    Fallback.require(CodePoints.getLength(character) == 1);
    return character.codePointAt(0);
  }

  @Intrinsic("chr")
  public static String chr(long codePoint) {
    Fallback.require(
        (codePoint >= 0 && codePoint < Character.MIN_SURROGATE)
            || (codePoint > Character.MAX_SURROGATE && codePoint <= Character.MAX_CODE_POINT));
    return toCharacterString((int) codePoint);
  }

  @Intrinsic("unicodedata.normalize")
  public static String normalize(String form, String string) {
    Normalizer.Form javaForm = Normalizer.Form.valueOf(form);
    if (CodePoints.isAscii(string)) {
      return string;
    }
    Fallback.require(string.length() <= MAX_NORMALIZED_LENGTH);
    return Normalizer.normalize(UnicodeStability.requireStable(string), javaForm);
  }

  /** Looks a character up in a table of one byte per code point, which the worker has computed. */
  @Intrinsic("character property")
  public static long getProperty(PyBytes table, String character) {
    long codePoint = ord(character);
    Fallback.require(codePoint < table.data().length);
    return table.data()[(int) codePoint] & 0xFF;
  }

  @Intrinsic("str.isascii")
  public static boolean isAscii(String string) {
    return CodePoints.isAscii(string);
  }

  @Intrinsic("str.isspace")
  public static boolean isSpace(String string) {
    return isNonEmptyAndAllMatch(string, CharacterClassOps::isWhitespace);
  }

  @Intrinsic("str.isdecimal")
  public static boolean isDecimal(String string) {
    return isNonEmptyAndAllMatch(string, Character::isDigit);
  }

  /** {@linkplain Fallback Falls back} to Python for a symbol such as "²", which may be a digit. */
  @Intrinsic("str.isdigit")
  public static boolean isDigit(String string) {
    return isNonEmptyAndAllMatch(
        string,
        c -> {
          Fallback.require(c < 0x80 || Character.getType(c) != Character.OTHER_NUMBER);
          return Character.isDigit(c);
        });
  }

  /** {@linkplain Fallback Falls back} to Python for an ideograph, which may be a numeral. */
  @Intrinsic("str.isnumeric")
  public static boolean isNumeric(String string) {
    return isNonEmptyAndAllMatch(
        string,
        c -> {
          Fallback.require(c < FIRST_CJK_IDEOGRAPH || !Character.isIdeographic(c));
          return isNumber(c);
        });
  }

  @Intrinsic("str.isalpha")
  public static boolean isAlpha(String string) {
    return isNonEmptyAndAllMatch(string, Character::isLetter);
  }

  @Intrinsic("str.isalnum")
  public static boolean isAlphanumeric(String string) {
    return isNonEmptyAndAllMatch(string, c -> Character.isLetter(c) || isNumber(c));
  }

  private static boolean isNumber(int c) {
    int category = Character.getType(c);
    return category == Character.DECIMAL_DIGIT_NUMBER
        || category == Character.LETTER_NUMBER
        || category == Character.OTHER_NUMBER;
  }

  private static boolean isNonEmptyAndAllMatch(String string, IntPredicate predicate) {
    for (int offset = 0; offset < string.length(); ) {
      int codePoint = UnicodeStability.requireStable(string.codePointAt(offset));
      if (!predicate.test(codePoint)) {
        return false;
      }
      offset += Character.charCount(codePoint);
    }
    return !string.isEmpty();
  }
}
