package org.elementwise.vector;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;

import java.io.Serializable;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.elementwise.shims.SparkErrors;
import org.jspecify.annotations.Nullable;

/**
 * A mutable, fixed-length column of values of one type, in Catalyst's internal representation.
 *
 * <p>Each row is initially null. A row can hold an error instead of a value, which {@link
 * #getValue} throws. Rows can therefore be evaluated eagerly, and an error fails the query only if
 * Spark's row-at-a-time evaluation would have read that row. Some errors are placeholders and not
 * failures: {@code Deferral} stores one for a value that is not computed yet.
 *
 * <p>Writing a value does not remove a row's error. To reuse a row, call {@link #clearError} or
 * {@link #replaceRows}.
 */
public final class ValueVector implements Serializable {
  private static final long serialVersionUID = 1;

  private final DataType dataType;
  private final PhysicalType physicalType;

  /** False for each row that is null or has an error. */
  private final boolean[] hasValue;

  /** The values of a primitive type, encoded as for {@link #setBits}. Empty for other types. */
  private final long[] bits;

  /** The values of a non-primitive type. Empty for primitive types. */
  private final @Nullable Object[] objects;

  /** Allocated when the first error is set. */
  private @Nullable Throwable @Nullable [] errors;

  public ValueVector(DataType dataType, int rowCount) {
    this(dataType, PhysicalType.of(dataType), rowCount);
  }

  private ValueVector(DataType dataType, PhysicalType physicalType, int rowCount) {
    this.dataType = dataType;
    this.physicalType = physicalType;
    this.hasValue = new boolean[rowCount];
    this.bits = new long[physicalType == PhysicalType.OBJECT ? 0 : rowCount];
    this.objects = new Object[physicalType == PhysicalType.OBJECT ? rowCount : 0];
  }

  /** Returns the field at {@code ordinal} of each row, read as by {@link #readValue}. */
  public static ValueVector ofField(
      DataType type, int rowCount, IntFunction<InternalRow> getRow, int ordinal) {
    ValueVector values = new ValueVector(type, rowCount);
    for (int rowId = 0; rowId < rowCount; rowId++) {
      values.readValue(rowId, getRow.apply(rowId), ordinal);
    }
    return values;
  }

  /** Returns a vector of {@code rowCount} nulls, without looking up the physical type again. */
  public ValueVector newVectorOfSameType(int rowCount) {
    return new ValueVector(dataType, physicalType, rowCount);
  }

  public DataType getDataType() {
    return dataType;
  }

  public int getRowCount() {
    return hasValue.length;
  }

  /** Returns true if the values are stored in {@link #getBitsArray}, rather than as objects. */
  public boolean isPrimitive() {
    return physicalType != PhysicalType.OBJECT;
  }

  /** Returns true if the row is null or has an error. */
  public boolean isNullAt(int rowId) {
    return !hasValue[rowId];
  }

  /** Returns true if the row of a boolean vector is not null and equals {@code expected}. */
  public boolean hasBooleanValue(int rowId, boolean expected) {
    return hasValue[rowId] && (bits[rowId] != 0) == expected;
  }

  /**
   * Returns the backing array of a primitive vector, not a copy. See {@link #setBits} for the
   * encoding. The entries of null rows are unspecified.
   */
  public long[] getBitsArray() {
    return bits;
  }

  /**
   * Sets a row of a primitive vector without boxing.
   *
   * @param valueBits an integer sign-extended to 64 bits, 0 or 1 for a boolean, or the bits of a
   *     double for both floats and doubles
   */
  public void setBits(int rowId, long valueBits) {
    hasValue[rowId] = true;
    bits[rowId] = valueBits;
  }

  /** Returns the IDs of the rows that are null or have an error, in ascending order. */
  public int[] findNullRows() {
    int nullCount = 0;
    for (boolean rowHasValue : hasValue) {
      nullCount += rowHasValue ? 0 : 1;
    }
    int[] nullRows = new int[nullCount];
    // Branch-free: each row ID is written, and is overwritten by the next unless its row is null.
    for (int rowId = 0, outputIndex = 0; outputIndex < nullCount; rowId++) {
      nullRows[outputIndex] = rowId;
      outputIndex += hasValue[rowId] ? 0 : 1;
    }
    return nullRows;
  }

  public void setNull(int rowId) {
    hasValue[rowId] = false;
    if (physicalType == PhysicalType.OBJECT) {
      objects[rowId] = null;
    }
  }

  /** Removes the row's error, if it has one, so that the row can be reused. */
  public void clearError(int rowId) {
    if (errors != null) {
      errors[rowId] = null;
    }
  }

  /** Returns a row of a non-primitive vector. A row with an error is returned as null. */
  public @Nullable Object getObject(int rowId) {
    return objects[rowId];
  }

  /** Returns true if an error has ever been set, even if it has since been cleared. */
  public boolean mayHaveErrors() {
    return errors != null;
  }

  public @Nullable Throwable getError(int rowId) {
    return errors == null ? null : errors[rowId];
  }

  /** Returns the first error in [{@code startRow}, {@code endRow}), or null if there is none. */
  public @Nullable Throwable findFirstError(int startRow, int endRow) {
    for (int rowId = startRow; errors != null && rowId < endRow; rowId++) {
      if (errors[rowId] != null) {
        return errors[rowId];
      }
    }
    return null;
  }

  /** Replaces the row's value with {@code error}. */
  public void setError(int rowId, Throwable error) {
    if (errors == null) {
      errors = new Throwable[getRowCount()];
    }
    errors[rowId] = error;
    setNull(rowId);
  }

  /** Returns the row's value, boxed as {@code Expression.eval} would, or throws the row's error. */
  public @Nullable Object getValue(int rowId) {
    Throwable error = getError(rowId);
    if (error != null) {
      throw SparkErrors.rethrow(error);
    }
    if (!hasValue[rowId]) {
      return null;
    }
    return switch (physicalType) {
      case BOOLEAN -> bits[rowId] != 0;
      case BYTE -> (byte) bits[rowId];
      case SHORT -> (short) bits[rowId];
      case INT -> (int) bits[rowId];
      case LONG -> bits[rowId];
      case FLOAT -> (float) longBitsToDouble(bits[rowId]);
      case DOUBLE -> longBitsToDouble(bits[rowId]);
      case OBJECT -> objects[rowId];
    };
  }

  /** Sets the row to {@code value}, which is boxed as by {@code Expression.eval}. */
  public void setValue(int rowId, @Nullable Object value) {
    hasValue[rowId] = value != null;
    if (physicalType == PhysicalType.OBJECT) {
      objects[rowId] = value;
    } else if (value instanceof Boolean booleanValue) {
      bits[rowId] = booleanValue ? 1 : 0;
    } else if (value instanceof Number number) {
      boolean isFloatingPoint =
          physicalType == PhysicalType.FLOAT || physicalType == PhysicalType.DOUBLE;
      bits[rowId] =
          isFloatingPoint ? doubleToRawLongBits(number.doubleValue()) : number.longValue();
    }
  }

  /**
   * Sets the row to the field or element of {@code source} at {@code ordinal}. A non-primitive
   * value is not copied, so it may still point into the memory of {@code source}.
   */
  public void readValue(int rowId, SpecializedGetters source, int ordinal) {
    if (source.isNullAt(ordinal)) {
      setNull(rowId);
      return;
    }
    hasValue[rowId] = true;
    switch (physicalType) {
      case BOOLEAN -> bits[rowId] = source.getBoolean(ordinal) ? 1 : 0;
      case BYTE -> bits[rowId] = source.getByte(ordinal);
      case SHORT -> bits[rowId] = source.getShort(ordinal);
      case INT -> bits[rowId] = source.getInt(ordinal);
      case LONG -> bits[rowId] = source.getLong(ordinal);
      case FLOAT -> bits[rowId] = doubleToRawLongBits(source.getFloat(ordinal));
      case DOUBLE -> bits[rowId] = doubleToRawLongBits(source.getDouble(ordinal));
      case OBJECT -> objects[rowId] = readObject(source, ordinal, dataType);
    }
  }

  /**
   * Returns the non-null field or element of {@code source} at {@code ordinal}. For common types,
   * this is several times faster than {@link SpecializedGetters#get}.
   */
  public static Object readObject(SpecializedGetters source, int ordinal, DataType type) {
    return switch (type) {
      case StringType _ -> source.getUTF8String(ordinal);
      case StructType struct -> source.getStruct(ordinal, struct.fields().length);
      case ArrayType _ -> source.getArray(ordinal);
      case MapType _ -> source.getMap(ordinal);
      default -> source.get(ordinal, type);
    };
  }

  /**
   * Reads {@code count} consecutive elements of {@code source}, starting at {@code startIndex},
   * into the rows starting at {@code startRow}.
   */
  public void readElements(int startRow, ArrayData source, int startIndex, int count) {
    if (source instanceof UnsafeArrayData array && hasUnsafeArrayLayout()) {
      long elementsOffset =
          array.getBaseOffset()
              + UnsafeArrayData.calculateHeaderPortionInBytes(array.numElements());
      for (int i = 0; i < count; i++) {
        hasValue[startRow + i] = !array.isNullAt(startIndex + i);
        bits[startRow + i] =
            Platform.getLong(
                array.getBaseObject(), elementsOffset + (long) Long.BYTES * (startIndex + i));
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      readValue(startRow + i, source, startIndex + i);
    }
  }

  /** Returns true if {@link UnsafeArrayData} stores the same 64 bits per value as {@link #bits}. */
  private boolean hasUnsafeArrayLayout() {
    return physicalType == PhysicalType.LONG || physicalType == PhysicalType.DOUBLE;
  }

  /** Copies the value, null or error at {@code sourceRowId} of {@code source} to {@code rowId}. */
  public void copyRow(int rowId, ValueVector source, int sourceRowId) {
    hasValue[rowId] = source.hasValue[sourceRowId];
    if (physicalType == PhysicalType.OBJECT) {
      objects[rowId] = source.objects[sourceRowId];
    } else {
      bits[rowId] = source.bits[sourceRowId];
    }
    Throwable error = source.getError(sourceRowId);
    if (error != null) {
      setError(rowId, error);
    }
  }

  /** Copies row {@code i} of {@code source} to row {@code rowIds[i]}, for each {@code i}. */
  public void scatterRows(int[] rowIds, ValueVector source) {
    for (int i = 0; i < rowIds.length; i++) {
      copyRow(rowIds[i], source, i);
    }
  }

  /** Like {@link #scatterRows}, but first clears any errors in {@code rowIds}. */
  public void replaceRows(int[] rowIds, ValueVector source) {
    for (int rowId : rowIds) {
      clearError(rowId);
    }
    scatterRows(rowIds, source);
  }

  /** Returns a new vector whose row {@code i} is a copy of row {@code rowIds[i]}. */
  public ValueVector gatherRows(int[] rowIds) {
    ValueVector result = newVectorOfSameType(rowIds.length);
    if (physicalType != PhysicalType.OBJECT && errors == null) {
      for (int i = 0; i < rowIds.length; i++) {
        result.hasValue[i] = hasValue[rowIds[i]];
        result.bits[i] = bits[rowIds[i]];
      }
      return result;
    }
    for (int i = 0; i < rowIds.length; i++) {
      result.copyRow(i, this, rowIds[i]);
    }
    return result;
  }

  /**
   * Returns the rows in [{@code startRow}, {@code endRow}): this vector itself if that is all of
   * them, and otherwise a copy.
   */
  public ValueVector sliceRows(int startRow, int endRow) {
    return endRow - startRow == getRowCount()
        ? this
        : gatherRows(SelectionVectors.ofRange(startRow, endRow));
  }

  /**
   * Returns the rows in [{@code startRow}, {@code endRow}) as an array. A row with an error becomes
   * a null element, so the caller must handle errors first.
   */
  public ArrayData toArrayData(int startRow, int endRow) {
    if (physicalType == PhysicalType.OBJECT) {
      return new GenericArrayData(Arrays.copyOfRange(objects, startRow, endRow));
    }
    UnsafeArrayData array =
        UnsafeArrayData.createFreshArray(endRow - startRow, physicalType.widthInBytes);
    for (int rowId = startRow, index = 0; rowId < endRow; rowId++, index++) {
      if (!hasValue[rowId]) {
        array.setNullAt(index);
        continue;
      }
      if (hasUnsafeArrayLayout()) {
        array.setLong(index, bits[rowId]);
        continue;
      }
      switch (physicalType) {
        case BOOLEAN, BYTE -> array.setByte(index, (byte) bits[rowId]);
        case SHORT -> array.setShort(index, (short) bits[rowId]);
        case INT -> array.setInt(index, (int) bits[rowId]);
        default -> array.setFloat(index, (float) longBitsToDouble(bits[rowId]));
      }
    }
    return array;
  }

  /**
   * Returns the elements of {@code source} at {@code indexes}, with null for a negative index. This
   * vector only supplies the element type: its rows are not used.
   */
  public ArrayData gatherElements(ArrayData source, int[] indexes) {
    ValueVector elements = newVectorOfSameType(indexes.length);
    for (int i = 0; i < indexes.length; i++) {
      if (indexes[i] >= 0) {
        elements.readValue(i, source, indexes[i]);
      }
    }
    return elements.toArrayData(0, indexes.length);
  }

  /**
   * Returns true if the row holds the same object reference as the previous row. That is typical of
   * an outer column that a lambda reads, which is repeated for each element of the array.
   */
  @SuppressWarnings("ReferenceEquality")
  public boolean repeatsPreviousObject(int rowId) {
    return physicalType == PhysicalType.OBJECT && rowId > 0 && objects[rowId] == objects[rowId - 1];
  }

  /**
   * Estimates the size of the first {@code rowCount} rows: 8 bytes for each, plus {@code
   * estimateObjectBytes} for each object. Consecutive references to one object count it once.
   */
  public long estimateSizeInBytes(
      int rowCount, ToLongFunction<@Nullable Object> estimateObjectBytes) {
    long totalBytes = (long) Long.BYTES * rowCount;
    for (int rowId = 0; physicalType == PhysicalType.OBJECT && rowId < rowCount; rowId++) {
      totalBytes +=
          repeatsPreviousObject(rowId) ? 0 : estimateObjectBytes.applyAsLong(objects[rowId]);
    }
    return totalBytes;
  }
}
