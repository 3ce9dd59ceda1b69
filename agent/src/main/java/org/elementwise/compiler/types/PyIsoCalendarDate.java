package org.elementwise.compiler.types;

import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@code date.isocalendar()}. It is not a {@link PyTuple}, because Python's class for
 * it depends on the version.
 */
public record PyIsoCalendarDate(LocalDate date, boolean hasFieldNames) implements PyObject {
  private static final List<String> FIELD_NAMES = List.of("year", "week", "weekday");

  public PyTuple toTuple() {
    return new PyTuple(
        date.getLong(IsoFields.WEEK_BASED_YEAR),
        date.getLong(IsoFields.WEEK_OF_WEEK_BASED_YEAR),
        (long) date.getDayOfWeek().getValue());
  }

  @Override
  public @Nullable Object getAttribute(String name) {
    Fallback.require(hasFieldNames && FIELD_NAMES.contains(name));
    return toTuple().get(FIELD_NAMES.indexOf(name));
  }
}
