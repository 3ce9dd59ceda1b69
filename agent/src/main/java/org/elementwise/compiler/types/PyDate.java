package org.elementwise.compiler.types;

import java.time.LocalDate;
import org.jspecify.annotations.Nullable;

/** Python's {@code datetime.date}. */
public record PyDate(LocalDate value) implements PyObject {
  public static final int MAX_YEAR = 9999;

  /** {@linkplain Fallback Falls back} to Python if the year is outside Python's range. */
  public PyDate {
    Fallback.require(value.getYear() >= 1 && value.getYear() <= MAX_YEAR);
  }

  @Override
  public Object getAttribute(String name) {
    return getField(value, name);
  }

  static long getField(LocalDate date, String name) {
    return switch (name) {
      case "year" -> date.getYear();
      case "month" -> date.getMonthValue();
      case "day" -> date.getDayOfMonth();
      default -> throw Fallback.getException();
    };
  }

  @Override
  public boolean isTruthy() {
    return true;
  }

  @Override
  public boolean isEqualTo(Object other) {
    return other instanceof PyDate date && value.equals(date.value);
  }

  @Override
  public int compareWith(@Nullable Object other) {
    if (other instanceof PyDate date) {
      return value.compareTo(date.value);
    }
    throw Fallback.getException();
  }

  @Override
  public Object toHashKey() {
    return value;
  }

  @Override
  public String toStr() {
    return value.toString();
  }
}
