package org.elementwise.compiler.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Converts between Python's string <i>indexes</i>, which count code points, and Java's
 * <i>offsets</i>, which count UTF-16 code units. A compiled UDF has no string with an unpaired
 * surrogate, so searching and concatenating need no conversion.
 */
public final class CodePoints {
  /** Up to this length, scanning a string is faster than looking it up in {@link #CACHE}. */
  private static final int MAX_SCANNED_LENGTH = 100;

  /** The offset table of a string in which each index equals its offset. */
  private static final int[] IDENTITY = {};

  private record CacheEntry(String string, int[] offsets) {}

  /**
   * The offset tables of recently used long strings, so that a loop over the indexes of a string
   * takes linear time. Threads may overwrite each other's entries, which are immutable.
   */
  private static final @Nullable WeakReference<?>[] CACHE = new WeakReference<?>[256];

  private CodePoints() {}

  /** Returns the length of {@code string} in Python. */
  public static int getLength(String string) {
    if (string.length() <= MAX_SCANNED_LENGTH) {
      return string.codePointCount(0, string.length());
    }
    int[] offsets = getOffsets(string);
    return offsets.length == 0 ? string.length() : offsets.length - 1;
  }

  /** {@code index} must be in [0, {@link #getLength}]. */
  public static int toOffset(String string, int index) {
    if (getLength(string) == string.length()) {
      return index;
    }
    return string.length() <= MAX_SCANNED_LENGTH
        ? string.offsetByCodePoints(0, index)
        : getOffsets(string)[index];
  }

  /** A negative {@code offset}, which means "not found", is returned as it is. */
  public static int toIndex(String string, int offset) {
    if (offset <= 0 || getLength(string) == string.length()) {
      return offset;
    }
    return string.length() <= MAX_SCANNED_LENGTH
        ? string.codePointCount(0, offset)
        : Arrays.binarySearch(getOffsets(string), offset);
  }

  /** Orders by code point. {@link String#compareTo} puts U+10000 before U+E000. */
  public static int compare(String left, String right) {
    int commonLength = Math.min(left.length(), right.length());
    for (int offset = 0; offset < commonLength; offset++) {
      if (left.charAt(offset) != right.charAt(offset)) {
        return left.codePointAt(offset) - right.codePointAt(offset);
      }
    }
    return left.length() - right.length();
  }

  public static boolean isAscii(String string) {
    if (string.length() > MAX_SCANNED_LENGTH) {
      return string.getBytes(UTF_8).length == string.length(); // The JDK's encoder is vectorized.
    }
    int allBits = 0;
    for (int offset = 0; offset < string.length(); offset++) {
      allBits |= string.charAt(offset);
    }
    return allBits < 0x80;
  }

  /** Returns the offset of each code point, followed by the length; or {@link #IDENTITY}. */
  private static int[] getOffsets(String string) {
    int slot = System.identityHashCode(string) & (CACHE.length - 1);
    WeakReference<?> reference = CACHE[slot];
    if (reference != null
        && reference.get() instanceof CacheEntry entry
        && isSameString(entry.string(), string)) {
      return entry.offsets();
    }
    int length = string.codePointCount(0, string.length());
    int[] offsets = length == string.length() ? IDENTITY : new int[length + 1];
    for (int index = 1; index < offsets.length; index++) {
      offsets[index] = string.offsetByCodePoints(offsets[index - 1], 1);
    }
    CACHE[slot] = new WeakReference<>(new CacheEntry(string, offsets));
    return offsets;
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean isSameString(String left, String right) {
    return left == right;
  }
}
