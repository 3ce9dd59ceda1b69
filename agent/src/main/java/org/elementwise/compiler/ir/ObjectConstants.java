package org.elementwise.compiler.ir;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import org.elementwise.compiler.intrinsics.DictOps;
import org.elementwise.compiler.types.LocalZone;
import org.elementwise.compiler.types.PyBytes;
import org.elementwise.compiler.types.PyDate;
import org.elementwise.compiler.types.PyDateTime;
import org.elementwise.compiler.types.PyDecimal;
import org.elementwise.compiler.types.PyEnumMember;
import org.elementwise.compiler.types.PyError;
import org.elementwise.compiler.types.PyPattern;
import org.elementwise.compiler.types.PyTimedelta;
import org.elementwise.compiler.types.PyTimezone;

/**
 * Rebuilds the constants that Python's {@code marshal} format lacks. The frontend's {@code
 * object_constants.py} writes each as a tuple of {@code Ellipsis}, a kind and the kind's fields.
 */
final class ObjectConstants {
  private ObjectConstants() {}

  static Object createObject(String kind, List<?> fields) {
    return switch (kind) {
      case "date" -> new PyDate(LocalDate.ofEpochDay((Long) fields.get(0)));
      case "datetime" -> PyDateTime.ofEpochMicros((Long) fields.get(0), (PyTimezone) fields.get(1));
      case "timedelta" -> new PyTimedelta((Long) fields.get(0));
      case "timezone" -> PyTimezone.ofMinutes((Long) fields.get(0));
      case "local zone" -> new LocalZone((List<?>) fields.get(0), (List<?>) fields.get(1));
      case "decimal" -> new PyDecimal(new BigDecimal((String) fields.get(0)));
      case "error" -> new PyError((String) fields.get(0));
      case "enum member" ->
          new PyEnumMember(
              (Long) fields.get(0), (String) fields.get(1), fields.get(2), (Boolean) fields.get(3));
      case "pattern" ->
          new PyPattern(
              (String) fields.get(0),
              (String) fields.get(1),
              ((Long) fields.get(2)).intValue(),
              DictOps.dict(fields.get(3)),
              (List<?>) fields.get(4),
              (Boolean) fields.get(5),
              (Boolean) fields.get(6),
              (PyBytes) fields.get(7));
      default -> throw new IllegalArgumentException("Unknown kind of constant: " + kind);
    };
  }
}
