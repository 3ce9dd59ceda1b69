package org.elementwise.vector;

import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.util.SizeEstimator;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the size of a value in Catalyst's internal representation. It is cheap enough to call
 * for each value of a batch, unlike Spark's reflective {@link SizeEstimator}.
 */
public final class ValueSizeEstimator {
  /** The size of a reference, an object with a few fields, and the header of its backing array. */
  private static final int HEAP_OVERHEAD_BYTES = 56;

  private ValueSizeEstimator() {}

  /**
   * Estimates the size of {@code value} in an {@link UnsafeRow} or a request to a Python worker.
   */
  public static long estimateSerializedBytes(@Nullable Object value) {
    return estimateBytes(value, Long.BYTES);
  }

  /** Estimates the heap memory that {@code value} retains, including object headers. */
  public static long estimateHeapBytes(@Nullable Object value) {
    return estimateBytes(value, HEAP_OVERHEAD_BYTES);
  }

  /** Adds {@code overheadBytes} to the payload of {@code value} and of each value nested in it. */
  private static long estimateBytes(@Nullable Object value, int overheadBytes) {
    if (value instanceof UTF8String string) {
      return (long) overheadBytes + string.numBytes();
    } else if (value instanceof UnsafeArrayData array) {
      return (long) overheadBytes + array.getSizeInBytes();
    } else if (value instanceof UnsafeRow row) {
      return (long) overheadBytes + row.getSizeInBytes();
    } else if (value == null || value instanceof Number || value instanceof Boolean) {
      return Math.max(Long.BYTES, overheadBytes / 2); // A boxed primitive has no backing array.
    } else if (value instanceof GenericArrayData array) {
      return estimateTotalBytes(array.array(), overheadBytes);
    } else if (value instanceof GenericInternalRow row) {
      return estimateTotalBytes(row.values(), overheadBytes);
    } else if (value instanceof byte[] bytes) {
      return (long) overheadBytes + bytes.length;
    } else if (value instanceof MapData map) {
      return estimateBytes(map.keyArray(), overheadBytes)
          + estimateBytes(map.valueArray(), overheadBytes);
    }
    // VARIANT and GEOMETRY values are left to SizeEstimator, because their classes do not exist in
    // every supported Spark version and so cannot be referenced here.
    return value instanceof Decimal || value instanceof CalendarInterval
        ? overheadBytes
        : SizeEstimator.estimate(value);
  }

  private static long estimateTotalBytes(@Nullable Object[] values, int overheadBytes) {
    long totalBytes = overheadBytes;
    for (Object value : values) {
      totalBytes += estimateBytes(value, overheadBytes);
    }
    return totalBytes;
  }
}
