package org.elementwise.compiler.intrinsics;

import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyRow;
import org.elementwise.compiler.types.PyTuple;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for PySpark's {@code Row}. {@link SequenceOps} has the
 * operations that a Row inherits from tuple.
 */
public final class RowOps {
  private RowOps() {}

  /** A Row that the UDF creates. */
  private static final class ComputedRow extends PyRow {
    private final @Nullable Object[] values;

    ComputedRow(String[] fieldNames, @Nullable Object[] values) {
      super(fieldNames);
      this.values = values;
    }

    @Override
    public @Nullable Object get(int index) {
      return values[index];
    }
  }

  /** Evaluates {@code Row(name=value, ...)}. */
  @Intrinsic("Row")
  public static PyRow createRow(PyTuple fieldNames, @Nullable Object... values) {
    return new ComputedRow(fieldNames.toArray(new String[0]), values);
  }

  /**
   * Evaluates {@code row.name} or {@code row["name"]}. The frontend rejects an attribute for which
   * {@link #isClassAttribute} holds.
   */
  @Intrinsic({"field", "[]"})
  public static @Nullable Object getField(PyRow row, String name) {
    int index = row.findFieldIndex(name);
    Fallback.require(index >= 0);
    return row.get(index);
  }

  @Intrinsic("getattr")
  public static @Nullable Object getFieldByAttribute(PyRow row, String name) {
    Fallback.require(!isClassAttribute(name));
    return getField(row, name);
  }

  /**
   * Returns true if Python may find {@code name} in the Row class, even if a field has that name.
   */
  static boolean isClassAttribute(String name) {
    return name.startsWith("__")
        || name.equals("asDict")
        || name.equals("count")
        || name.equals("index");
  }

  @Intrinsic("Row.asDict")
  public static PyDict asDict(PyRow row) {
    PyDict dict = new PyDict();
    for (int index = 0; index < row.size(); index++) {
      dict.put(row.getFieldName(index), row.get(index));
    }
    return dict;
  }
}
