package org.elementwise.execution;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;

/** Factories for the vectors, collections and chunks that this package's tests use. */
final class TestValues {
  private TestValues() {}

  static ValueVector createVector(DataType type, Object... values) {
    ValueVector vector = new ValueVector(type, values.length);
    IntStream.range(0, values.length).forEach(rowId -> vector.setValue(rowId, values[rowId]));
    return vector;
  }

  static ValueVector createIntVector(Object... values) {
    return createVector(DataTypes.IntegerType, values);
  }

  static UTF8String createString(int byteCount) {
    return UTF8String.fromString("x".repeat(byteCount));
  }

  static ArrayData createArray(Object... elements) {
    return new GenericArrayData(elements);
  }

  static MapData createMap(List<?> keys, List<?> values) {
    return new ArrayBasedMapData(createArray(keys.toArray()), createArray(values.toArray()));
  }

  /**
   * Returns a chunk in which segment {@code i} holds the first elements of collection {@code i}.
   */
  static ElementChunk createChunk(int... segmentLengths) {
    int segmentCount = segmentLengths.length;
    int[] startRows = new int[segmentCount + 1];
    for (int index = 0; index < segmentCount; index++) {
      startRows[index + 1] = startRows[index] + segmentLengths[index];
    }
    return new ElementChunk(
        new ScopeBatch(startRows[segmentCount], Long.MAX_VALUE),
        segmentCount,
        SelectionVectors.ofRange(0, segmentCount),
        new int[segmentCount],
        startRows);
  }

  static List<Object> toList(ValueVector vector) {
    return IntStream.range(0, vector.getRowCount()).mapToObj(vector::getValue).toList();
  }
}
