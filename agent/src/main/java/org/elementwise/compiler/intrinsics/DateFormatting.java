package org.elementwise.compiler.intrinsics;

import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.temporal.IsoFields;
import java.util.List;
import java.util.stream.Stream;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDate;
import org.elementwise.compiler.types.PyDateTime;
import org.elementwise.compiler.types.PyObject;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code strftime} and {@code isoformat}. Names are English:
 * the frontend checks that the worker uses the C locale for times.
 */
public final class DateFormatting {
  /** How a year before 1000 is padded depends on the C library, and %G may be the previous year. */
  private static final int MIN_YEAR = 1001;

  private static final int ABBREVIATION_LENGTH = 3;
  private static final List<String> MONTH_NAMES = listNames(Month.values());
  private static final List<String> DAY_NAMES = listNames(DayOfWeek.values());

  private DateFormatting() {}

  private static List<String> listNames(Enum<?>[] constants) {
    return Stream.of(constants).map(constant -> CaseOps.capitalize(constant.name())).toList();
  }

  /**
   * Returns the number of the month whose name starts with the first three letters of {@code name}.
   */
  static int findMonth(String name) {
    for (int index = 0; index < MONTH_NAMES.size(); index++) {
      if (MONTH_NAMES.get(index).regionMatches(true, 0, name, 0, ABBREVIATION_LENGTH)) {
        return index + 1;
      }
    }
    throw Fallback.getException();
  }

  @Intrinsic("date.isoformat")
  public static String formatIso(PyDate date) {
    return date.toStr();
  }

  @Intrinsic(
      value = "datetime.isoformat",
      keywords = {"sep=", "timespec="})
  public static String formatIso(
      PyDateTime dateTime, @Nullable Object separator, @Nullable Object timespec) {
    String separatorString = Omitted.toString(separator, "T");
    Fallback.require(separatorString.length() == 1 && separatorString.charAt(0) != 0);
    int fractionLength =
        switch (Omitted.toString(timespec, "auto")) {
          case "auto" -> dateTime.getMicrosecond() == 0 ? 0 : 6;
          case "seconds" -> 0;
          case "milliseconds" -> 3;
          case "microseconds" -> 6;
          default -> throw Fallback.getException();
        };
    return dateTime.formatIso(separatorString, fractionLength);
  }

  @Intrinsic("date.strftime")
  public static String formatDate(PyObject date, String format) {
    PyDateTime dateTime =
        date instanceof PyDateTime value
            ? value
            : new PyDateTime(DateOps.toLocalDate(date).atStartOfDay(), null);
    Fallback.require(dateTime.value().getYear() >= MIN_YEAR && format.indexOf(0) < 0);
    StringBuilder builder = new StringBuilder(32);
    for (int offset = 0; offset < format.length(); offset++) {
      char character = format.charAt(offset);
      // Python may pass the format through the locale's encoding.
      Fallback.require(character < 0x80);
      if (character == '%') {
        appendField(builder, dateTime, format.charAt(++offset));
      } else {
        builder.append(character);
      }
    }
    return builder.toString();
  }

  private static void appendField(StringBuilder builder, PyDateTime dateTime, char directive) {
    LocalDateTime value = dateTime.value();
    int weekday = value.getDayOfWeek().getValue();
    switch (directive) {
      case 'Y' -> builder.append(value.getYear());
      case 'y' -> appendPadded(builder, value.getYear() % 100, 2);
      case 'm' -> appendPadded(builder, value.getMonthValue(), 2);
      case 'd' -> appendPadded(builder, value.getDayOfMonth(), 2);
      case 'j' -> appendPadded(builder, value.getDayOfYear(), 3);
      case 'H' -> appendPadded(builder, value.getHour(), 2);
      case 'I' -> appendPadded(builder, (value.getHour() + 11) % 12 + 1, 2);
      case 'M' -> appendPadded(builder, value.getMinute(), 2);
      case 'S' -> appendPadded(builder, value.getSecond(), 2);
      case 'f' -> appendPadded(builder, dateTime.getMicrosecond(), 6);
      case 'p' -> builder.append(value.getHour() < 12 ? "AM" : "PM");
      case 'B' -> builder.append(MONTH_NAMES.get(value.getMonthValue() - 1));
      case 'b' ->
          builder.append(MONTH_NAMES.get(value.getMonthValue() - 1), 0, ABBREVIATION_LENGTH);
      case 'A' -> builder.append(DAY_NAMES.get(weekday - 1));
      case 'a' -> builder.append(DAY_NAMES.get(weekday - 1), 0, ABBREVIATION_LENGTH);
      case 'u' -> builder.append(weekday);
      case 'w' -> builder.append(weekday % 7);
      case 'U' -> appendPadded(builder, (value.getDayOfYear() + 6 - weekday % 7) / 7, 2);
      case 'W' -> appendPadded(builder, (value.getDayOfYear() + 7 - weekday) / 7, 2);
      case 'V' -> appendPadded(builder, value.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR), 2);
      case 'G' -> builder.append(value.get(IsoFields.WEEK_BASED_YEAR));
      case 'z' ->
          builder.append(
              dateTime.timezone() == null
                  ? ""
                  : dateTime.timezone().formatOffset().replace(":", ""));
      case '%' -> builder.append('%');
      default -> throw Fallback.getException();
    }
  }

  private static void appendPadded(StringBuilder builder, int number, int width) {
    for (int exponent = width - 1;
        exponent > 0 && number < RoundingOps.POWERS_OF_TEN[exponent];
        exponent--) {
      builder.append('0');
    }
    builder.append(number);
  }
}
