package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyTuple;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for the {@code str} methods that search, strip, split, join and
 * pad.
 */
@SuppressWarnings("NonApiType") // ArrayList is a Python list, whereas List also includes tuples.
public final class StringOps {
  /**
   * Means no limit as {@code maxsplit} or as the count of {@code str.replace}, as any negative
   * value does.
   */
  private static final long UNLIMITED = -1;

  /** The exclusive limit on the worst-case number of character comparisons in one search. */
  private static final long SEARCH_COST_LIMIT = 1 << 28;

  private static final String LINE_BREAKS = "\n\r\u000B\f\u001C\u001D\u001E\u0085\u2028\u2029";

  private StringOps() {}

  @Intrinsic({"+", "+="})
  public static String concatenate(String left, String right) {
    return left.concat(right);
  }

  @Intrinsic("*")
  public static String repeat(long repeatCount, String string) {
    return repeat(string, repeatCount);
  }

  @Intrinsic({"*", "*="})
  public static String repeat(String string, long repeatCount) {
    long length = NumberOps.multiply(Math.max(repeatCount, 0), string.length());
    Fallback.require(length <= Fallback.MAX_STRING_LENGTH);
    if (string.length() == 1) {
      return StringFormatting.padString("", '<', string.charAt(0), length);
    }
    String result = string;
    while (result.length() < length) {
      int copyLength = (int) Math.min(result.length(), length - result.length());
      result = result.concat(result.substring(0, copyLength));
    }
    return result.substring(0, (int) length);
  }

  /**
   * A type guard: any operand but a string has no overload, and so {@linkplain Fallback falls back}
   * to Python. The compiler emits this guard for the receiver of a bound method, as in {@code
   * max(items, key=name.count)}: Python looks the method up, and may raise AttributeError, even if
   * it never calls the method.
   */
  @Intrinsic("require str")
  public static boolean requireString(String unused) {
    return true;
  }

  @Intrinsic("in")
  public static boolean contains(String string, String substring) {
    return indexOf(string, substring, 0) >= 0;
  }

  @Intrinsic("str.find")
  public static long find(String string, String substring) {
    return CodePoints.toIndex(string, indexOf(string, substring, 0));
  }

  @Intrinsic("str.find")
  public static long find(String string, String substring, long start) {
    int length = CodePoints.getLength(string);
    int offset = CodePoints.toOffset(string, SequenceOps.clampSliceBound(start, length, 0));
    return start > length ? -1 : CodePoints.toIndex(string, indexOf(string, substring, offset));
  }

  @Intrinsic("str.rfind")
  public static long rfind(String string, String substring) {
    return CodePoints.toIndex(string, lastIndexOf(string, substring, string.length()));
  }

  @Intrinsic("str.index")
  public static long index(String string, String substring) {
    long index = find(string, substring);
    ErrorClass.VALUE_ERROR.raiseIf(index < 0);
    return index;
  }

  @Intrinsic("str.rindex")
  public static long rindex(String string, String substring) {
    long index = rfind(string, substring);
    ErrorClass.VALUE_ERROR.raiseIf(index < 0);
    return index;
  }

  @Intrinsic("str.count")
  public static long count(String string, String substring) {
    Fallback.require(!substring.isEmpty());
    long matchCount = 0;
    for (int index = indexOf(string, substring, 0);
        index >= 0;
        index = indexOf(string, substring, index + substring.length())) {
      matchCount++;
    }
    return matchCount;
  }

  @Intrinsic("str.startswith")
  public static boolean startsWith(String string, String prefix) {
    return string.startsWith(prefix);
  }

  @Intrinsic("str.startswith")
  public static boolean startsWith(String string, PyTuple prefixes) {
    return prefixes.stream().anyMatch(prefix -> string.startsWith(castToString(prefix)));
  }

  @Intrinsic("str.endswith")
  public static boolean endsWith(String string, String suffix) {
    return string.endsWith(suffix);
  }

  @Intrinsic("str.endswith")
  public static boolean endsWith(String string, PyTuple suffixes) {
    return suffixes.stream().anyMatch(suffix -> string.endsWith(castToString(suffix)));
  }

  @Intrinsic("str.removeprefix")
  public static String removePrefix(String string, String prefix) {
    return string.startsWith(prefix) ? string.substring(prefix.length()) : string;
  }

  @Intrinsic("str.removesuffix")
  public static String removeSuffix(String string, String suffix) {
    return string.endsWith(suffix)
        ? string.substring(0, string.length() - suffix.length())
        : string;
  }

  @Intrinsic("str.strip")
  public static String strip(String string) {
    return stripEnds(string, null, true, true);
  }

  @Intrinsic("str.strip")
  public static String strip(String string, String characters) {
    return stripEnds(string, characters, true, true);
  }

  @Intrinsic("str.lstrip")
  public static String lstrip(String string) {
    return stripEnds(string, null, true, false);
  }

  @Intrinsic("str.lstrip")
  public static String lstrip(String string, String characters) {
    return stripEnds(string, characters, true, false);
  }

  @Intrinsic("str.rstrip")
  public static String rstrip(String string) {
    return stripEnds(string, null, false, true);
  }

  @Intrinsic("str.rstrip")
  public static String rstrip(String string, String characters) {
    return stripEnds(string, characters, false, true);
  }

  /** Strips {@code characters}, or whitespace if that is null, from the selected ends. */
  private static String stripEnds(
      String string, @Nullable String characters, boolean stripsLeft, boolean stripsRight) {
    requireBoundedSearch(string, characters == null ? "" : characters);
    int start = 0;
    int end = string.length();
    while (stripsLeft && start < end && shouldStrip(string.codePointAt(start), characters)) {
      start += Character.charCount(string.codePointAt(start));
    }
    while (stripsRight && start < end && shouldStrip(string.codePointBefore(end), characters)) {
      end -= Character.charCount(string.codePointBefore(end));
    }
    return string.substring(start, end);
  }

  private static boolean shouldStrip(int character, @Nullable String characters) {
    return characters == null
        ? CharacterClassOps.isWhitespace(character)
        : characters.indexOf(character) >= 0;
  }

  @Intrinsic("str.replace")
  public static String replace(String string, String target, String replacement) {
    long maxMatchCount = string.length() / Math.max(1, target.length()) + 1L;
    long maxResultLength = maxMatchCount * replacement.length() + string.length();
    if (maxResultLength > Fallback.MAX_STRING_LENGTH || target.isEmpty()) {
      // The overload with maxCount checks the length limit while it builds the result.
      return replace(string, target, replacement, UNLIMITED);
    }
    requireBoundedSearch(string, target);
    return string.replace(target, replacement);
  }

  /** Falls back to Python, in {@code split}, if {@code target} is empty. */
  @Intrinsic("str.replace")
  public static String replace(String string, String target, String replacement, long maxCount) {
    return target.isEmpty() || contains(string, target)
        ? join(replacement, split(string, target, maxCount))
        : string;
  }

  @Intrinsic(value = "str.split", copiedOperandIndex = 0)
  public static ArrayList<@Nullable Object> split(String string) {
    return splitWithOptions(string, null, Omitted.VALUE);
  }

  /** The general form of {@code split}. Without a separator, it splits at runs of whitespace. */
  @Intrinsic(
      value = "str.split",
      keywords = {"sep=", "maxsplit="},
      copiedOperandIndex = 0)
  public static ArrayList<@Nullable Object> splitWithOptions(
      String string, @Nullable Object separator, @Nullable Object maxSplitCount) {
    long splitLimit = Omitted.toLong(maxSplitCount, UNLIMITED);
    if (Omitted.orElse(separator, null) != null) {
      return split(string, castToString(separator), splitLimit);
    }
    ArrayList<@Nullable Object> words = new ArrayList<>();
    for (int start = 0, end = 0; end < string.length(); start = end) {
      while (start < string.length() && CharacterClassOps.isWhitespace(string.charAt(start))) {
        start++;
      }
      end = words.size() == splitLimit ? string.length() : start;
      while (end < string.length() && !CharacterClassOps.isWhitespace(string.charAt(end))) {
        end++;
      }
      if (end > start) {
        SequenceOps.append(words, string.substring(start, end));
      }
    }
    return words;
  }

  @Intrinsic(value = "str.splitlines", copiedOperandIndex = 0)
  public static ArrayList<@Nullable Object> splitLines(String string) {
    ArrayList<@Nullable Object> lines = new ArrayList<>();
    for (int start = 0, end = 0; start < string.length(); start = end) {
      while (end < string.length() && LINE_BREAKS.indexOf(string.charAt(end)) < 0) {
        end++;
      }
      SequenceOps.append(lines, string.substring(start, end));
      end += string.startsWith("\r\n", end) ? 2 : 1;
    }
    return lines;
  }

  @Intrinsic(value = "str.split", keywords = "sep", copiedOperandIndex = 0)
  public static ArrayList<@Nullable Object> split(String string, String separator) {
    return split(string, separator, UNLIMITED);
  }

  @Intrinsic(
      value = "str.split",
      keywords = {"sep", "maxsplit"},
      copiedOperandIndex = 0)
  public static ArrayList<@Nullable Object> split(
      String string, String separator, long maxSplitCount) {
    Fallback.require(!separator.isEmpty());
    ArrayList<@Nullable Object> substrings = new ArrayList<>();
    int start = 0;
    int matchIndex;
    while (substrings.size() != maxSplitCount
        && (matchIndex = indexOf(string, separator, start)) >= 0) {
      SequenceOps.append(substrings, string.substring(start, matchIndex));
      start = matchIndex + separator.length();
    }
    substrings.add(string.substring(start));
    return substrings;
  }

  @Intrinsic(
      value = "str.rsplit",
      keywords = {"sep", "maxsplit"},
      copiedOperandIndex = 0)
  public static ArrayList<@Nullable Object> rsplit(
      String string, String separator, long maxSplitCount) {
    Fallback.require(!separator.isEmpty());
    ArrayList<@Nullable Object> substrings = new ArrayList<>();
    int end = string.length();
    int matchIndex;
    while (substrings.size() != maxSplitCount
        && (matchIndex = lastIndexOf(string, separator, end - separator.length())) >= 0) {
      SequenceOps.append(substrings, string.substring(matchIndex + separator.length(), end));
      end = matchIndex;
    }
    substrings.add(string.substring(0, end));
    Collections.reverse(substrings);
    return substrings;
  }

  @Intrinsic(value = "str.partition", copiedOperandIndex = 0)
  public static PyTuple partition(String string, String separator) {
    int matchIndex = indexOf(string, separator, 0);
    return matchIndex < 0
        ? new PyTuple(string, "", "")
        : partitionAt(string, separator, matchIndex);
  }

  @Intrinsic(value = "str.rpartition", copiedOperandIndex = 0)
  public static PyTuple rpartition(String string, String separator) {
    int matchIndex = lastIndexOf(string, separator, string.length());
    return matchIndex < 0
        ? new PyTuple("", "", string)
        : partitionAt(string, separator, matchIndex);
  }

  private static PyTuple partitionAt(String string, String separator, int matchIndex) {
    Fallback.require(!separator.isEmpty());
    return new PyTuple(
        string.substring(0, matchIndex),
        separator,
        string.substring(matchIndex + separator.length()));
  }

  @Intrinsic("str.join")
  public static String join(String separator, @Nullable Object iterable) {
    StringBuilder builder = new StringBuilder();
    Iterator<?> iterator = IterationOps.toList(iterable).iterator();
    for (boolean isFirst = true; iterator.hasNext(); isFirst = false) {
      if (!isFirst) {
        builder.append(separator);
      }
      appendWithinLimit(builder, castToString(iterator.next()));
    }
    return builder.toString();
  }

  @Intrinsic("str.zfill")
  public static String zfill(String string, long width) {
    boolean isSigned = (string.startsWith("-") || string.startsWith("+")) && width > 0;
    return isSigned
        ? string.charAt(0) + StringFormatting.padString(string.substring(1), '>', '0', width - 1)
        : StringFormatting.padString(string, '>', '0', width);
  }

  @Intrinsic("str.ljust")
  public static String ljust(String string, long width) {
    return ljust(string, width, " ");
  }

  @Intrinsic("str.ljust")
  public static String ljust(String string, long width, String fill) {
    return StringFormatting.padString(string, '<', toFillCharacter(fill), width);
  }

  @Intrinsic("str.rjust")
  public static String rjust(String string, long width) {
    return rjust(string, width, " ");
  }

  @Intrinsic("str.rjust")
  public static String rjust(String string, long width, String fill) {
    return StringFormatting.padString(string, '>', toFillCharacter(fill), width);
  }

  private static char toFillCharacter(String fill) {
    Fallback.require(fill.length() == 1);
    return fill.charAt(0);
  }

  /** {@code table} maps a code point to None, a code point or a string. */
  @Intrinsic("str.translate")
  public static String translate(String string, PyDict table) {
    StringBuilder builder = new StringBuilder(string.length());
    boolean[] isKnownUnmapped = new boolean[0x80];
    int runStart = 0;
    for (int offset = 0; offset < string.length(); ) {
      int codePoint = string.codePointAt(offset);
      int characterStart = offset;
      offset += Character.charCount(codePoint);
      if (codePoint < isKnownUnmapped.length && isKnownUnmapped[codePoint]) {
        continue;
      }
      Object replacement = table.getOrDefault((long) codePoint, Omitted.VALUE);
      if (replacement != Omitted.VALUE) {
        appendWithinLimit(
            builder.append(string, runStart, characterStart), toReplacement(replacement));
        runStart = offset;
      } else if (codePoint < isKnownUnmapped.length) {
        isKnownUnmapped[codePoint] = true;
      }
    }
    return runStart == 0 ? string : builder.append(string, runStart, string.length()).toString();
  }

  private static String toReplacement(@Nullable Object tableValue) {
    return tableValue instanceof Long codePoint
        ? CharacterClassOps.chr(codePoint)
        : tableValue == null ? "" : castToString(tableValue);
  }

  private static int indexOf(String string, String substring, int fromIndex) {
    requireBoundedSearch(string, substring);
    return string.indexOf(substring, fromIndex);
  }

  private static int lastIndexOf(String string, String substring, int fromIndex) {
    requireBoundedSearch(string, substring);
    return string.lastIndexOf(substring, fromIndex);
  }

  /**
   * Falls back to Python if a search could take too long. Java's worst case is proportional to the
   * product of the two lengths, and the search cannot be interrupted.
   */
  private static void requireBoundedSearch(String string, String substring) {
    Fallback.require((long) substring.length() * string.length() < SEARCH_COST_LIMIT);
  }

  static String castToString(@Nullable Object value) {
    if (value instanceof String string) {
      return string;
    }
    throw Fallback.getException();
  }

  /** Falls back to Python if the result would exceed {@link Fallback#MAX_STRING_LENGTH}. */
  static void appendWithinLimit(StringBuilder builder, String string) {
    Fallback.require(builder.length() + string.length() <= Fallback.MAX_STRING_LENGTH);
    builder.append(string);
  }
}
