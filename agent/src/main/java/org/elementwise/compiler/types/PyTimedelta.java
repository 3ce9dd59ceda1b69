package org.elementwise.compiler.types;

import org.jspecify.annotations.Nullable;

/** Python's {@code datetime.timedelta}, limited to what a long of microseconds holds. */
public record PyTimedelta(long micros) implements PyObject {
  public static final long MICROS_PER_DAY = 86_400 * PyDateTime.MICROS_PER_SECOND;

  public long getDays() {
    return Math.floorDiv(micros, MICROS_PER_DAY);
  }

  @Override
  public Object getAttribute(String name) {
    return switch (name) {
      case "days" -> getDays();
      case "seconds" -> Math.floorMod(micros, MICROS_PER_DAY) / PyDateTime.MICROS_PER_SECOND;
      case "microseconds" -> Math.floorMod(micros, PyDateTime.MICROS_PER_SECOND);
      default -> throw Fallback.getException();
    };
  }

  @Override
  public boolean isTruthy() {
    return micros != 0;
  }

  @Override
  public int compareWith(@Nullable Object other) {
    if (other instanceof PyTimedelta timedelta) {
      return Long.compare(micros, timedelta.micros);
    }
    throw Fallback.getException();
  }

  @Override
  public String toStr() {
    // The time of day of an ISO datetime starts at offset 11. Python does not pad the hour.
    String dateTime = PyDateTime.ofEpochMicros(Math.floorMod(micros, MICROS_PER_DAY), null).toStr();
    String time = dateTime.substring(dateTime.charAt(11) == '0' ? 12 : 11);
    long days = getDays();
    return days == 0 ? time : days + (Math.abs(days) == 1 ? " day, " : " days, ") + time;
  }
}
