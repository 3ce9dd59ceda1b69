package org.elementwise.compiler.intrinsics;

import java.util.BitSet;
import org.elementwise.compiler.types.Fallback;

/**
 * The JDK and Python may implement different versions of Unicode. A code point is <i>stable</i> if
 * its case, its class and its normal forms are the same in Java 8 to 25 and Python 3.8 to 3.15. An
 * operation that depends on those {@linkplain Fallback falls back} to Python for any other. A long
 * run of the test against CPython checks every stable code point.
 */
public final class UnicodeStability {
  /** Below this code point, all are stable. */
  private static final int FIRST_UNSTABLE = 0x19B;

  /**
   * The unstable code points: letters, digits and marks that were added or changed after Unicode
   * 6.2, and all supplementary ones but mathematical letters, emoji, CJK Extension B and tags.
   */
  private static final String UNSTABLE_RANGES =
      """
      19B 25C 261 264 26A 26C 282 287 295 29D-29E 37F 3F3 528-52F 560 588 5EF 7FD 860-86A 870-887
      889-88F 897-89F 8A1 8AD-8E1 8E3 8FF 978 980 9FC 9FE AF9 C34 C3C C5A C5C-C5D C80 CDC-CDD D04
      D3B-D3C D54-D56 D58-D5F D76-D78 DE6-DEF E86 E89 E8C E8E-E93 E98 EA0 EA8-EA9 EAC EBA 10D0-10FA
      10FC-10FF 13A0-13F5 13F8-13FD 16F1-16F8 170D 1715 171F 1878 1885-1886 191D-191E 19B0-19C0
      19C8-19C9 1AB0-1ABD 1ABF-1ADD 1AE0-1AEB 1B4C 1C80-1C8A 1C90-1CBA 1CBD-1CBF 1CF2-1CF3 1CF8-1CFA
      1D8E 1DE7-1DFB 2C2F 2C5F 312E-312F 31BB-31BF 32FF 4DB6-4DBF 9FCD-9FFF A698-A69E A78F A794-A79F
      A7AB-A7DC A7F1-A7F7 A82C A8FD-A8FE A9E0-A9E4 A9E6-A9FE AA7E-AA7F AB30-AB5A AB5C-AB69 AB70-ABBF
      FE27-FE2F 10000-1D3FF 1D800-1EFFF 1F10B-1F10C 1F130-1F149 1F150-1F169 1F16C 1F170-1F189 1F23B
      1FBF0-1FFFF 2A6D7-DFFFF E01F0-10FFFF\
      """;

  private static final BitSet UNSTABLE = parseRanges();

  private UnicodeStability() {}

  private static BitSet parseRanges() {
    BitSet codePoints = new BitSet();
    for (String range : UNSTABLE_RANGES.split("\\s", -1)) {
      String[] bounds = range.split("-", -1);
      codePoints.set(
          Integer.parseInt(bounds[0], 16), Integer.parseInt(bounds[bounds.length - 1], 16) + 1);
    }
    return codePoints;
  }

  static boolean isStable(int codePoint) {
    return codePoint < FIRST_UNSTABLE || !UNSTABLE.get(codePoint);
  }

  /** Returns {@code codePoint} if it is stable. */
  static int requireStable(int codePoint) {
    Fallback.require(isStable(codePoint));
    return codePoint;
  }

  /** Returns {@code string} if all its characters are stable. */
  static String requireStable(String string) {
    for (int offset = 0; offset < string.length(); ) {
      offset += Character.charCount(requireStable(string.codePointAt(offset)));
    }
    return string;
  }
}
