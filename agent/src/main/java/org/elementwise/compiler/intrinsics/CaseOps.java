package org.elementwise.compiler.intrinsics;

import java.nio.charset.StandardCharsets;
import java.util.Locale;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.Fallback;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for the {@code str} methods that change or test letter case.
 * See {@link UnicodeStability}.
 */
public final class CaseOps {
  private static final int CAPITAL_SIGMA = 'Σ';
  private static final int CAPITAL_I_WITH_DOT = 'İ';

  /** Some letters from this one on, "ß", have an uppercase form of several characters. */
  private static final int SHARP_S = 'ß';

  // The bits in the result of getCaseFlags.
  private static final int HAS_LOWERCASE = 1;
  private static final int HAS_UPPERCASE = 2;

  private CaseOps() {}

  @Intrinsic("str.lower")
  public static String lower(String string) {
    String asciiResult = flipAsciiCase(string, 'A');
    if (asciiResult != null) {
      return asciiResult;
    }
    // Java has another rule for a final sigma, and takes quadratic time for letters that expand.
    return string.indexOf(CAPITAL_SIGMA) < 0 && string.indexOf(CAPITAL_I_WITH_DOT) < 0
        ? UnicodeStability.requireStable(string).toLowerCase(Locale.ROOT)
        : mapCharacters(string, CaseOps::appendLowercase);
  }

  @Intrinsic("str.upper")
  public static String upper(String string) {
    String asciiResult = flipAsciiCase(string, 'a');
    return asciiResult != null ? asciiResult : mapCharacters(string, CaseOps::appendUppercase);
  }

  /**
   * Changes the case of the 26 letters from {@code firstLetter} on, with no table lookup or branch.
   * Returns null unless {@code string} is ASCII.
   */
  private static @Nullable String flipAsciiCase(String string, char firstLetter) {
    byte[] bytes = string.getBytes(StandardCharsets.UTF_8);
    if (bytes.length != string.length()) {
      return null;
    }
    for (int index = 0; index < bytes.length; index++) {
      int offset = bytes[index] - firstLetter;
      // The mask is -1 if 0 <= offset < 26, and otherwise 0. The two cases differ in bit 0x20.
      int letterMask = (~offset & (offset - 26)) >> 31;
      bytes[index] = (byte) (bytes[index] ^ (letterMask & 0x20));
    }
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }

  /**
   * Folding is the lowercase of the uppercase, with no final sigma. It {@linkplain Fallback falls
   * back} to Python for the exceptions to that: "ı", "İ", "ẞ" and letters that expand.
   */
  @Intrinsic("str.casefold")
  public static String casefold(String string) {
    return CodePoints.isAscii(string)
        ? lower(string)
        : mapCharacters(
            string,
            (builder, text, offset) -> {
              int c = text.codePointAt(offset);
              Fallback.require(
                  c != 'ı'
                      && c != CAPITAL_I_WITH_DOT
                      && c != 'ẞ'
                      && (c == SHARP_S || !hasLongUppercase(c)));
              if (c == SHARP_S) {
                builder.append("ss");
              } else {
                builder.appendCodePoint(Character.toLowerCase(Character.toUpperCase(c)));
              }
            });
  }

  @Intrinsic("str.capitalize")
  public static String capitalize(String string) {
    return mapCharacters(
        string, (builder, text, offset) -> appendInCase(offset == 0, builder, text, offset));
  }

  @Intrinsic("str.title")
  public static String title(String string) {
    if (CodePoints.isAscii(string)) {
      return titleAscii(string);
    }
    return mapCharacters(
        string,
        (builder, text, offset) ->
            appendInCase(
                offset == 0 || !isCased(text.codePointBefore(offset)), builder, text, offset));
  }

  private static String titleAscii(String string) {
    byte[] bytes = string.getBytes(StandardCharsets.ISO_8859_1);
    boolean followsLetter = false;
    for (int index = 0; index < bytes.length; index++) {
      int lowercase = bytes[index] | 0x20;
      boolean isLetter = lowercase >= 'a' && lowercase <= 'z';
      if (isLetter) {
        bytes[index] = (byte) (followsLetter ? lowercase : lowercase ^ 0x20);
      }
      followsLetter = isLetter;
    }
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }

  @Intrinsic("str.swapcase")
  public static String swapCase(String string) {
    return mapCharacters(
        string,
        (builder, text, offset) -> {
          int c = text.codePointAt(offset);
          if (Character.isUpperCase(c)) {
            appendLowercase(builder, text, offset);
          } else if (Character.isLowerCase(c)) {
            appendUppercase(builder, text, offset);
          } else {
            builder.appendCodePoint(c);
          }
        });
  }

  @Intrinsic("str.isupper")
  public static boolean isUpper(String string) {
    return getCaseFlags(string) == HAS_UPPERCASE;
  }

  @Intrinsic("str.islower")
  public static boolean isLower(String string) {
    return getCaseFlags(string) == HAS_LOWERCASE;
  }

  /** A titlecase letter, such as "ǅ", counts as both cases. */
  private static int getCaseFlags(String string) {
    int flags = 0;
    for (int offset = 0; offset < string.length(); ) {
      int c = UnicodeStability.requireStable(string.codePointAt(offset));
      offset += Character.charCount(c);
      flags |=
          Character.isLowerCase(c)
              ? HAS_LOWERCASE
              : Character.isUpperCase(c)
                  ? HAS_UPPERCASE
                  : Character.isTitleCase(c) ? HAS_LOWERCASE | HAS_UPPERCASE : 0;
    }
    return flags;
  }

  private interface CharacterMapping {
    /** Appends the mapping of the code point at {@code offset} of {@code text}. */
    void appendMapping(StringBuilder builder, String text, int offset);
  }

  private static String mapCharacters(String string, CharacterMapping mapping) {
    StringBuilder builder = new StringBuilder(string.length());
    for (int offset = 0; offset < string.length(); ) {
      int codePoint = UnicodeStability.requireStable(string.codePointAt(offset));
      mapping.appendMapping(builder, string, offset);
      offset += Character.charCount(codePoint);
    }
    return builder.toString();
  }

  private static void appendInCase(
      boolean isTitlecase, StringBuilder builder, String text, int offset) {
    if (isTitlecase) {
      int c = text.codePointAt(offset);
      Fallback.require(!hasLongUppercase(c));
      builder.appendCodePoint(Character.toTitleCase(c));
    } else {
      appendLowercase(builder, text, offset);
    }
  }

  private static void appendUppercase(StringBuilder builder, String text, int offset) {
    int c = text.codePointAt(offset);
    if (hasLongUppercase(c)) {
      builder.append(CharacterClassOps.toCharacterString(c).toUpperCase(Locale.ROOT));
    } else {
      builder.appendCodePoint(Character.toUpperCase(c));
    }
  }

  private static boolean hasLongUppercase(int c) {
    return c >= SHARP_S
        && isCased(c)
        && CharacterClassOps.toCharacterString(c).toUpperCase(Locale.ROOT).length()
            > Character.charCount(c);
  }

  private static void appendLowercase(StringBuilder builder, String text, int offset) {
    int c = text.codePointAt(offset);
    if (c == CAPITAL_SIGMA) {
      boolean isFinal =
          offset > 0
              && isCasedNeighbor(text.codePointBefore(offset))
              && !(offset + 1 < text.length() && isCasedNeighbor(text.codePointAt(offset + 1)));
      builder.append(isFinal ? 'ς' : 'σ');
    } else if (c == CAPITAL_I_WITH_DOT) {
      builder.append("i\u0307");
    } else {
      builder.appendCodePoint(Character.toLowerCase(c));
    }
  }

  /**
   * Returns true if {@code c}, which is next to a sigma, is a cased letter. {@linkplain Fallback
   * Falls back} to Python if it may be a character that Python skips, such as an apostrophe or an
   * accent.
   */
  private static boolean isCasedNeighbor(int c) {
    int category = Character.getType(c);
    boolean isCasedLetter =
        category == Character.UPPERCASE_LETTER || category == Character.LOWERCASE_LETTER;
    Fallback.require(isCasedLetter || (c < 0x80 && "'.:^`".indexOf(c) < 0));
    return isCasedLetter;
  }

  private static boolean isCased(int c) {
    return Character.isLowerCase(c) || Character.isUpperCase(c) || Character.isTitleCase(c);
  }
}
