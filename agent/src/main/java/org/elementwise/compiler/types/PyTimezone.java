package org.elementwise.compiler.types;

import java.time.ZoneOffset;

/** Python's {@code datetime.timezone}, with no name and an offset of whole minutes. */
public record PyTimezone(ZoneOffset offset) implements PyObject {
  public static final PyTimezone UTC = new PyTimezone(ZoneOffset.UTC);

  /**
   * {@linkplain Fallback Falls back} to Python beyond 18 hours, the limit of {@link ZoneOffset}.
   */
  public static PyTimezone ofMinutes(long minutes) {
    Fallback.require(-18 * 60 <= minutes && minutes <= 18 * 60);
    return new PyTimezone(ZoneOffset.ofTotalSeconds((int) minutes * 60));
  }

  /** Returns a string such as "+05:30". */
  public String formatOffset() {
    return offset.getTotalSeconds() == 0 ? "+00:00" : offset.getId();
  }

  @Override
  public boolean isTruthy() {
    return true;
  }
}
