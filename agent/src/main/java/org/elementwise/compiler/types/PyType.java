package org.elementwise.compiler.types;

import java.util.ArrayList;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * The Python types that a UDF compiled to JVM bytecode supports, each with the Java class that
 * represents it.
 */
public enum PyType {
  /** Represented by {@code null}. */
  NONE(Void.class, "NoneType"),
  BOOL(Boolean.class, "bool"),
  /** Limited to 64 bits. A larger value {@linkplain Fallback falls back} to Python. */
  INT(Long.class, "int"),
  FLOAT(Double.class, "float"),
  /** Has no unpaired surrogate. {@link CodePoints} converts its indexes. */
  STR(String.class, "str"),
  LIST(ArrayList.class, "list"),
  /**
   * Must precede {@link #TUPLE}: {@link PyRow} extends {@link PyTuple}, and {@link #of} returns the
   * first match.
   */
  ROW(PyRow.class, "Row"),
  TUPLE(PyTuple.class, "tuple"),
  DICT(PyDict.class, "dict"),
  SET(PySet.class, "set"),
  VIEW(PyView.class, "view"),
  ITERATOR(Iterator.class, "iterator"),
  ERROR(PyError.class, "Exception"),
  // The implementations of PyObject.
  BYTES(PyBytes.class, "bytes"),
  DATE(PyDate.class, "date"),
  DATETIME(PyDateTime.class, "datetime"),
  ISO_CALENDAR_DATE(PyIsoCalendarDate.class, "IsoCalendarDate"),
  TIMEDELTA(PyTimedelta.class, "timedelta"),
  TIMEZONE(PyTimezone.class, "timezone"),
  LOCAL_ZONE(LocalZone.class, "tzinfo"),
  DECIMAL(PyDecimal.class, "Decimal"),
  ENUM_MEMBER(PyEnumMember.class, "Enum"),
  PATTERN(PyPattern.class, "Pattern"),
  MATCH(PyMatch.class, "Match"),
  HASH(PyHash.class, "HASH"),
  VECTOR(PyVector.class, "Vector"),
  NUMPY_ARRAY(NumpyArray.class, "ndarray"),
  NUMPY_SCALAR(NumpyScalar.class, "float64");

  private static final PyType[] VALUES = values();

  public final Class<?> javaClass;
  public final String pythonName;

  PyType(Class<?> javaClass, String pythonName) {
    this.javaClass = javaClass;
    this.pythonName = pythonName;
  }

  public static PyType of(@Nullable Object value) {
    for (int ordinal = 0; value != null && ordinal < VALUES.length; ordinal++) {
      if (VALUES[ordinal].javaClass.isInstance(value)) {
        return VALUES[ordinal];
      }
    }
    return NONE;
  }
}
