package org.elementwise.compiler.intrinsics;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDate;
import org.elementwise.compiler.types.PyDateTime;
import org.elementwise.compiler.types.PyMatch;
import org.elementwise.compiler.types.PyPattern;
import org.elementwise.compiler.types.PyTimezone;
import org.jspecify.annotations.Nullable;

/** {@linkplain Intrinsic Intrinsics} for {@code strptime} and {@code fromisoformat}. */
public final class DateParsing {
  private static final int MICROSECOND_DIGITS = 6;

  /** A two-digit year up to this one is in the 21st century. */
  private static final int MAX_YEAR_IN_21ST_CENTURY = 68;

  private static final Pattern ISO_DATE = Pattern.compile("(\\d{4})-(\\d\\d)-(\\d\\d)");

  private static final Pattern ISO_DATETIME =
      Pattern.compile(
          ISO_DATE
              + "(?:[T ](\\d\\d):(\\d\\d)(?::(\\d\\d)(?:\\.(\\d{3}|\\d{6}))?)?(Z|[+-]\\d\\d:\\d\\d)?)?");

  /** Every ISO format starts with four digits, followed by "-", "W" or a digit. */
  private static final Pattern ISO_PREFIX = Pattern.compile("\\d{4}[-W\\d]");

  private DateParsing() {}

  /**
   * Implements {@code strptime}.
   *
   * @param pattern the regular expression that CPython's {@code _strptime} builds for the format.
   *     Its groups are named after the directives.
   */
  @Intrinsic("datetime.datetime.strptime")
  public static PyDateTime parseWithFormat(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text) {
    PyMatch match = RegexOps.match(budget, pattern, text) instanceof PyMatch result ? result : null;
    if (match == null || match.getEndOffset(0L) < match.text().length()) {
      throw ErrorClass.VALUE_ERROR.getError();
    }
    // Ignoring case, Python's pattern matches "FRİDAY", but its lookup of that name then raises.
    Fallback.require(CodePoints.isAscii(match.text()));
    long year = parseField(match, "y", -1);
    year =
        year < 0
            ? parseField(match, "Y", 1900)
            : year + (year <= MAX_YEAR_IN_21ST_CENTURY ? 2000 : 1900);
    String monthName = findField(match, pattern.groupNumbers.containsKey("B") ? "B" : "b");
    long hour = parseField(match, "I", -1);
    String period = findField(match, "p");
    hour =
        hour < 0 ? parseField(match, "H", 0) : hour % 12 + ("pm".equalsIgnoreCase(period) ? 12 : 0);
    long second = parseField(match, "S", 0);
    Fallback.require(second < 60);
    return DateOps.combineFields(
        year,
        monthName == null ? parseField(match, "m", 1) : DateFormatting.findMonth(monthName),
        parseField(match, "d", 1),
        hour,
        parseField(match, "M", 0),
        second,
        parseFraction(findField(match, "f")),
        parseOffset(findField(match, "z")));
  }

  private static @Nullable String findField(PyMatch match, String directive) {
    Object groupNumber = match.pattern().groupNumbers.getOrDefault(directive, null);
    return groupNumber == null ? null : match.getGroup(groupNumber);
  }

  private static long parseField(PyMatch match, String directive, long defaultValue) {
    return parseOptionalInt(findField(match, directive), defaultValue);
  }

  private static long parseOptionalInt(@Nullable String digits, long defaultValue) {
    return digits == null ? defaultValue : NumberParsing.parseInt(digits);
  }

  @Intrinsic("datetime.date.fromisoformat")
  public static PyDate parseIsoDate(String text) {
    Matcher matcher = matchIso(ISO_DATE, text);
    return DateOps.createDate(
        parseGroup(matcher, 1), parseGroup(matcher, 2), parseGroup(matcher, 3));
  }

  /** Supports the extended format. {@code acceptsZ} is true from Python 3.11. */
  @Intrinsic("datetime.datetime.fromisoformat")
  public static PyDateTime parseIsoDateTime(String text, boolean acceptsZ) {
    Matcher matcher = matchIso(ISO_DATETIME, text);
    // From Python 3.14, the hour 24 is valid.
    Fallback.require(parseGroup(matcher, 4) != 24 && (acceptsZ || !text.endsWith("Z")));
    return DateOps.combineFields(
        parseGroup(matcher, 1),
        parseGroup(matcher, 2),
        parseGroup(matcher, 3),
        parseGroup(matcher, 4),
        parseGroup(matcher, 5),
        parseGroup(matcher, 6),
        parseFraction(matcher.group(7)),
        parseOffset(matcher.group(8)));
  }

  /** {@linkplain Fallback Falls back} to Python if {@code text} may be in another ISO format. */
  private static Matcher matchIso(Pattern pattern, String text) {
    Matcher matcher = pattern.matcher(text);
    if (!matcher.matches()) {
      Fallback.require(!ISO_PREFIX.matcher(text).lookingAt());
      throw ErrorClass.VALUE_ERROR.getError();
    }
    return matcher;
  }

  private static long parseGroup(Matcher matcher, int group) {
    return parseOptionalInt(matcher.group(group), 0);
  }

  private static long parseFraction(@Nullable String digits) {
    return digits == null
        ? 0
        : NumberParsing.parseInt(StringOps.ljust(digits, MICROSECOND_DIGITS, "0"));
  }

  /** Supports "Z", "+HHMM" and "+HH:MM". */
  private static @Nullable PyTimezone parseOffset(@Nullable String offset) {
    if (offset == null || offset.equals("Z")) {
      return offset == null ? null : PyTimezone.UTC;
    }
    String digits = offset.substring(1).replace(":", "");
    Fallback.require(digits.length() == 4);
    long number = NumberParsing.parseInt(digits);
    Fallback.require(number % 100 < 60);
    return PyTimezone.ofMinutes(
        (number / 100 * 60 + number % 100) * (offset.charAt(0) == '-' ? -1 : 1));
  }
}
