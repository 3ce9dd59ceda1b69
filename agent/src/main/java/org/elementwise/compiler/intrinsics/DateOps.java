package org.elementwise.compiler.intrinsics;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.Year;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.LocalZone;
import org.elementwise.compiler.types.PyDate;
import org.elementwise.compiler.types.PyDateTime;
import org.elementwise.compiler.types.PyIsoCalendarDate;
import org.elementwise.compiler.types.PyObject;
import org.elementwise.compiler.types.PyTimedelta;
import org.elementwise.compiler.types.PyTimezone;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} that create and convert a {@code date} or a {@code datetime}.
 * The frontend passes the worker's time zone, under the keyword {@code local_zone}, to those that
 * need it.
 */
public final class DateOps {
  /** The ordinal of 1970-01-01. */
  private static final long EPOCH_ORDINAL = 719_163;

  /**
   * In seconds before or after 1970. That spans the years 68 to 3871, which every Python can
   * convert.
   */
  private static final double MAX_TIMESTAMP = 6e10;

  private DateOps() {}

  @Intrinsic(
      value = "date",
      keywords = {"year", "month", "day"})
  public static PyDate createDate(long year, long month, long day) {
    requireInts(year, month, day);
    ErrorClass.VALUE_ERROR.raiseIf(
        year < 1
            || year > PyDate.MAX_YEAR
            || month < 1
            || month > 12
            || day < 1
            || day > Month.of((int) month).length(Year.isLeap(year)));
    return new PyDate(LocalDate.of((int) year, (int) month, (int) day));
  }

  @Intrinsic(
      value = "datetime",
      keywords = {"year", "month", "day", "hour=", "minute=", "second=", "microsecond=", "tzinfo="})
  public static PyDateTime createDateTime(
      long year,
      long month,
      long day,
      @Nullable Object hour,
      @Nullable Object minute,
      @Nullable Object second,
      @Nullable Object microsecond,
      @Nullable Object timezone) {
    return combineFields(
        year,
        month,
        day,
        Omitted.toLong(hour, 0),
        Omitted.toLong(minute, 0),
        Omitted.toLong(second, 0),
        Omitted.toLong(microsecond, 0),
        toTimezone(timezone));
  }

  static PyDateTime combineFields(
      long year,
      long month,
      long day,
      long hour,
      long minute,
      long second,
      long microsecond,
      @Nullable PyTimezone timezone) {
    requireInts(hour, minute, second, microsecond);
    LocalDate date = createDate(year, month, day).value();
    ErrorClass.VALUE_ERROR.raiseIf(
        (hour | minute | second | microsecond) < 0
            || hour > 23
            || minute > 59
            || second > 59
            || microsecond >= PyDateTime.MICROS_PER_SECOND);
    return new PyDateTime(
        date.atTime(
            (int) hour, (int) minute, (int) second, (int) microsecond * PyDateTime.NANOS_PER_MICRO),
        timezone);
  }

  /** Python raises OverflowError, and not ValueError, for a field outside the range of a C int. */
  private static void requireInts(long... fields) {
    for (long field : fields) {
      Fallback.require(field == (int) field);
    }
  }

  @Intrinsic(
      value = "date.replace",
      keywords = {"year=", "month=", "day="})
  public static PyDate replaceFields(
      PyDate date, @Nullable Object year, @Nullable Object month, @Nullable Object day) {
    LocalDate value = date.value();
    return createDate(
        Omitted.toLong(year, value.getYear()),
        Omitted.toLong(month, value.getMonthValue()),
        Omitted.toLong(day, value.getDayOfMonth()));
  }

  @Intrinsic(
      value = "datetime.replace",
      keywords = {
        "year=",
        "month=",
        "day=",
        "hour=",
        "minute=",
        "second=",
        "microsecond=",
        "tzinfo="
      })
  public static PyDateTime replaceFields(
      PyDateTime dateTime,
      @Nullable Object year,
      @Nullable Object month,
      @Nullable Object day,
      @Nullable Object hour,
      @Nullable Object minute,
      @Nullable Object second,
      @Nullable Object microsecond,
      @Nullable Object timezone) {
    LocalDateTime value = dateTime.value();
    return combineFields(
        Omitted.toLong(year, value.getYear()),
        Omitted.toLong(month, value.getMonthValue()),
        Omitted.toLong(day, value.getDayOfMonth()),
        Omitted.toLong(hour, value.getHour()),
        Omitted.toLong(minute, value.getMinute()),
        Omitted.toLong(second, value.getSecond()),
        Omitted.toLong(microsecond, dateTime.getMicrosecond()),
        toTimezone(Omitted.orElse(timezone, dateTime.timezone())));
  }

  @Intrinsic("datetime.date")
  public static PyDate getDate(PyDateTime dateTime) {
    return new PyDate(dateTime.value().toLocalDate());
  }

  @Intrinsic("date.weekday")
  public static long getWeekday(PyObject date) {
    return getIsoWeekday(date) - 1;
  }

  @Intrinsic("date.isoweekday")
  public static long getIsoWeekday(PyObject date) {
    return toLocalDate(date).getDayOfWeek().getValue();
  }

  /** {@code hasFieldNames} is true from Python 3.9, whose result is a named tuple. */
  @Intrinsic(
      value = "date.isocalendar",
      keywords = {"*", "has_field_names"})
  public static PyIsoCalendarDate getIsoCalendar(PyObject date, boolean hasFieldNames) {
    return new PyIsoCalendarDate(toLocalDate(date), hasFieldNames);
  }

  @Intrinsic("[]")
  public static @Nullable Object getItem(PyIsoCalendarDate date, long index) {
    return SequenceOps.getItem(date.toTuple(), index);
  }

  @Intrinsic("date.toordinal")
  public static long toOrdinal(PyObject date) {
    return toLocalDate(date).toEpochDay() + EPOCH_ORDINAL;
  }

  @Intrinsic("datetime.date.fromordinal")
  public static PyDate fromOrdinal(long ordinal) {
    return new PyDate(LocalDate.ofEpochDay(NumberOps.subtract(ordinal, EPOCH_ORDINAL)));
  }

  @Intrinsic(
      value = "datetime.datetime.fromtimestamp",
      keywords = {"tz=", "*", "local_zone"},
      widensOperands = true)
  public static PyDateTime fromTimestamp(
      double seconds, @Nullable Object timezone, LocalZone localZone) {
    PyTimezone targetZone = toTimezone(timezone);
    return targetZone == null
        ? localZone.toLocalDateTime(toMicros(seconds))
        : PyDateTime.ofEpochMicros(toMicros(seconds), targetZone);
  }

  @Intrinsic(value = "datetime.datetime.utcfromtimestamp", widensOperands = true)
  public static PyDateTime fromUtcTimestamp(double seconds) {
    return PyDateTime.ofEpochMicros(toMicros(seconds), null);
  }

  @Intrinsic(
      value = "datetime.timestamp",
      keywords = {"*", "local_zone"})
  public static double toTimestamp(PyDateTime dateTime, LocalZone localZone) {
    long micros = localZone.toEpochMicros(dateTime);
    if (dateTime.timezone() != null) {
      return TimedeltaOps.getTotalSeconds(new PyTimedelta(micros));
    }
    requireInteriorYear(dateTime);
    return Math.floorDiv(micros, PyDateTime.MICROS_PER_SECOND) + dateTime.getMicrosecond() / 1e6;
  }

  @Intrinsic(
      value = "datetime.astimezone",
      keywords = {"tz", "*", "local_zone"})
  public static PyDateTime toOtherTimezone(
      PyDateTime dateTime, PyTimezone timezone, LocalZone localZone) {
    requireInteriorYear(dateTime);
    return PyDateTime.ofEpochMicros(localZone.toEpochMicros(dateTime), timezone);
  }

  /** Python reads the UTC offset a day before and after, which can fail in the years 1 and 9999. */
  private static void requireInteriorYear(PyDateTime dateTime) {
    Fallback.require(
        dateTime.value().getYear() > 1 && dateTime.value().getYear() < PyDate.MAX_YEAR);
  }

  /** Rounds the fraction of a second as CPython does. */
  private static long toMicros(double seconds) {
    Fallback.require(Math.abs(seconds) < MAX_TIMESTAMP);
    long wholeSeconds = (long) seconds;
    return wholeSeconds * PyDateTime.MICROS_PER_SECOND
        + (long) Math.rint((seconds - wholeSeconds) * 1e6);
  }

  /** Accepts a date or a datetime. */
  static LocalDate toLocalDate(PyObject date) {
    Fallback.require(date instanceof PyDate || date instanceof PyDateTime);
    return date instanceof PyDateTime dateTime
        ? dateTime.value().toLocalDate()
        : ((PyDate) date).value();
  }

  private static @Nullable PyTimezone toTimezone(@Nullable Object argument) {
    Fallback.require(argument instanceof PyTimezone || Omitted.orElse(argument, null) == null);
    return argument instanceof PyTimezone timezone ? timezone : null;
  }
}
