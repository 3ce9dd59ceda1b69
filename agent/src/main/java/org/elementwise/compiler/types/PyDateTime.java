package org.elementwise.compiler.types;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import org.jspecify.annotations.Nullable;

/**
 * Python's {@code datetime.datetime}, whose {@code fold} is 0.
 *
 * @param timezone null for a naive datetime
 */
public record PyDateTime(LocalDateTime value, @Nullable PyTimezone timezone) implements PyObject {
  public static final long MICROS_PER_SECOND = 1_000_000;
  public static final int NANOS_PER_MICRO = 1000;

  /** {@linkplain Fallback Falls back} to Python if the year is outside Python's range. */
  public PyDateTime {
    Fallback.require(value.getYear() >= 1 && value.getYear() <= PyDate.MAX_YEAR);
  }

  /** The inverse of {@link #toEpochMicros}. */
  public static PyDateTime ofEpochMicros(long micros, @Nullable PyTimezone timezone) {
    return new PyDateTime(
        LocalDateTime.ofEpochSecond(
            Math.floorDiv(micros, MICROS_PER_SECOND),
            (int) Math.floorMod(micros, MICROS_PER_SECOND) * NANOS_PER_MICRO,
            timezone == null ? ZoneOffset.UTC : timezone.offset()),
        timezone);
  }

  /** Returns the microseconds since 1970. A naive datetime is taken to be in UTC. */
  public long toEpochMicros() {
    return value.toEpochSecond(timezone == null ? ZoneOffset.UTC : timezone.offset())
            * MICROS_PER_SECOND
        + getMicrosecond();
  }

  public int getMicrosecond() {
    return value.get(ChronoField.MICRO_OF_SECOND);
  }

  /** Returns {@code this - other}. Python raises TypeError if only one of the two is naive. */
  public long getMicrosSince(PyDateTime other) {
    Fallback.require((timezone == null) == (other.timezone == null));
    return toEpochMicros() - other.toEpochMicros();
  }

  @Override
  public @Nullable Object getAttribute(String name) {
    return switch (name) {
      case "hour" -> (long) value.getHour();
      case "minute" -> (long) value.getMinute();
      case "second" -> (long) value.getSecond();
      case "microsecond" -> (long) getMicrosecond();
      case "tzinfo" -> timezone;
      default -> PyDate.getField(value.toLocalDate(), name);
    };
  }

  @Override
  public boolean isTruthy() {
    return true;
  }

  @Override
  public boolean isEqualTo(Object other) {
    return other instanceof PyDateTime && compareWith(other) == 0;
  }

  @Override
  public int compareWith(@Nullable Object other) {
    if (other instanceof PyDateTime dateTime) {
      return Long.signum(getMicrosSince(dateTime));
    }
    throw Fallback.getException();
  }

  @Override
  public Object toHashKey() {
    return timezone == null ? value : value.toInstant(timezone.offset());
  }

  @Override
  public String toStr() {
    return formatIso(" ", getMicrosecond() == 0 ? 0 : 6);
  }

  /**
   * Formats as {@code isoformat} does, with the first {@code fractionLength} digits of the
   * microseconds.
   */
  public String formatIso(String separator, int fractionLength) {
    StringBuilder builder = new StringBuilder(32).append(value.toLocalDate()).append(separator);
    appendTwoDigits(builder, value.getHour()).append(':');
    appendTwoDigits(builder, value.getMinute()).append(':');
    appendTwoDigits(builder, value.getSecond());
    if (fractionLength > 0) {
      builder
          .append('.')
          .append(Long.toString(MICROS_PER_SECOND + getMicrosecond()), 1, 1 + fractionLength);
    }
    return builder.append(timezone == null ? "" : timezone.formatOffset()).toString();
  }

  private static StringBuilder appendTwoDigits(StringBuilder builder, int number) {
    return builder.append((char) ('0' + number / 10)).append((char) ('0' + number % 10));
  }
}
