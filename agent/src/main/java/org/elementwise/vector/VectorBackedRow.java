package org.elementwise.vector;

import static java.lang.Double.longBitsToDouble;

import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A reusable {@code InternalRow} through which Spark's expressions read {@link ValueVector}s
 * without copying, like Spark's {@code ColumnarRow}. Each field has its own vector and its own row
 * ID.
 */
public final class VectorBackedRow extends GenericInternalRow {
  private static final long serialVersionUID = 1;

  /** The row ID that makes a field read as null. Such a field needs no vector. */
  public static final int NULL_ROW_ID = -1;

  private final transient @Nullable ValueVector[] vectors;
  private final int[] rowIds;

  /**
   * Creates a row with {@code vectorCount} vector-backed fields, followed by one field for each of
   * {@code constants}. Of the methods overridden here, only {@link #genericGet} supports constant
   * fields.
   */
  public VectorBackedRow(int vectorCount, Object... constants) {
    super(vectorCount + constants.length);
    System.arraycopy(constants, 0, values(), vectorCount, constants.length);
    vectors = new ValueVector[vectorCount];
    rowIds = new int[vectorCount];
  }

  /** Sets the vector that field {@code ordinal} reads. Null releases the previous vector. */
  @SuppressWarnings("ReferenceEquality")
  public void setVector(int ordinal, @Nullable ValueVector vector) {
    // This runs for each row, so avoid the garbage collector's write barrier if nothing changes.
    if (vectors[ordinal] != vector) {
      vectors[ordinal] = vector;
    }
  }

  public ValueVector getVector(int ordinal) {
    return Objects.requireNonNull(vectors[ordinal]);
  }

  /** Sets the row of its vector that field {@code ordinal} reads, or {@link #NULL_ROW_ID}. */
  public void setRowId(int ordinal, int rowId) {
    rowIds[ordinal] = rowId;
  }

  public int getRowId(int ordinal) {
    return rowIds[ordinal];
  }

  @Override
  public @Nullable Object genericGet(int ordinal) {
    if (ordinal >= rowIds.length) {
      return values()[ordinal];
    }
    return isNullAt(ordinal) ? null : getVector(ordinal).getValue(rowIds[ordinal]);
  }

  @Override
  public boolean isNullAt(int ordinal) {
    return rowIds[ordinal] == NULL_ROW_ID || getVector(ordinal).isNullAt(rowIds[ordinal]);
  }

  // The getters below avoid boxing and a switch on the type for the most common types. The other
  // getters call genericGet.

  @Override
  public @Nullable UTF8String getUTF8String(int ordinal) {
    return (UTF8String) getVector(ordinal).getObject(rowIds[ordinal]);
  }

  @Override
  public long getLong(int ordinal) {
    return getVector(ordinal).getBitsArray()[rowIds[ordinal]];
  }

  @Override
  public int getInt(int ordinal) {
    return (int) getLong(ordinal);
  }

  @Override
  public boolean getBoolean(int ordinal) {
    return getLong(ordinal) != 0;
  }

  @Override
  public double getDouble(int ordinal) {
    return longBitsToDouble(getLong(ordinal));
  }
}
