package org.elementwise.execution;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;

/**
 * The arrays or maps that a higher-order function iterates over, stored as one array for each pair
 * of a collection and a lambda parameter. Parameter 0 is an array's elements or a map's keys. The
 * operands of {@code zip_with} or {@code map_zip_with} in one row count as one collection.
 */
final class FlattenedCollections {
  private final List<ArrayData[]> arraysByParameter = new ArrayList<>();

  /** An empty vector of each parameter's type. */
  private final List<ValueVector> prototypes = new ArrayList<>();

  /** The element count of each collection, which is that of its longest array. */
  private final int[] sizes;

  /**
   * @param operands vectors of arrays or vectors of maps, with one row per collection and no nulls
   */
  FlattenedCollections(List<ValueVector> operands) {
    ValueVector firstOperand = operands.get(0);
    sizes = new int[firstOperand.getRowCount()];
    if (!(firstOperand.getDataType() instanceof MapType mapType)) {
      operands.forEach(arrays ->
          addParameter(
              getChildType(arrays, 0),
              collectionIndex -> (ArrayData) getValue(arrays, collectionIndex)));
    } else if (operands.size() == 1) {
      addParameter(
          mapType.keyType(), collectionIndex -> getMap(firstOperand, collectionIndex).keyArray());
      addParameter(
          mapType.valueType(),
          collectionIndex -> getMap(firstOperand, collectionIndex).valueArray());
    } else {
      addAlignedMaps(mapType.keyType(), operands);
    }
  }

  private void addAlignedMaps(DataType keyType, List<ValueVector> maps) {
    MapKeyAlignment[] alignments = new MapKeyAlignment[sizes.length];
    Arrays.setAll(
        alignments,
        collectionIndex ->
            MapKeyAlignment.of(
                keyType,
                getMap(maps.get(0), collectionIndex),
                getMap(maps.get(1), collectionIndex)));
    addParameter(keyType, collectionIndex -> alignments[collectionIndex].keys());
    for (int mapOrdinal : SelectionVectors.ofRange(0, 2)) {
      ValueVector prototype = new ValueVector(getChildType(maps.get(mapOrdinal), 1), 0);
      addParameter(
          prototype.getDataType(),
          collectionIndex ->
              prototype.gatherElements(
                  getMap(maps.get(mapOrdinal), collectionIndex).valueArray(),
                  alignments[collectionIndex].entryIndexes()[mapOrdinal]));
    }
  }

  private void addParameter(DataType type, IntFunction<ArrayData> getArray) {
    ArrayData[] arrays = new ArrayData[sizes.length];
    for (int collectionIndex = 0; collectionIndex < arrays.length; collectionIndex++) {
      arrays[collectionIndex] = getArray.apply(collectionIndex);
      sizes[collectionIndex] =
          Math.max(sizes[collectionIndex], arrays[collectionIndex].numElements());
    }
    arraysByParameter.add(arrays);
    prototypes.add(new ValueVector(type, 0));
  }

  private static DataType getChildType(ValueVector collections, int ordinal) {
    return DataTypeUtils.getChildTypes(collections.getDataType()).get(ordinal);
  }

  private static Object getValue(ValueVector collections, int collectionIndex) {
    return Objects.requireNonNull(collections.getObject(collectionIndex));
  }

  private static MapData getMap(ValueVector maps, int collectionIndex) {
    return (MapData) getValue(maps, collectionIndex);
  }

  int getCollectionCount() {
    return sizes.length;
  }

  int getSize(int collectionIndex) {
    return sizes[collectionIndex];
  }

  long getTotalSize() {
    return IntStream.of(sizes).asLongStream().sum();
  }

  /**
   * Returns the average number of collections per iteration if they are processed in lock-step,
   * where iteration n takes the n-th element of each, in {@link ElementChunk}s of {@code chunkSize}
   * elements.
   */
  long estimateLockStepWidth(long chunkSize) {
    return Math.min(getTotalSize(), chunkSize) / Math.max(1, IntStream.of(sizes).max().orElse(1));
  }

  ArrayData getArray(int parameterIndex, int collectionIndex) {
    return arraysByParameter.get(parameterIndex)[collectionIndex];
  }

  ArrayData selectElements(int parameterIndex, int collectionIndex, int[] elementIndexes) {
    return prototypes
        .get(parameterIndex)
        .gatherElements(getArray(parameterIndex, collectionIndex), elementIndexes);
  }

  /**
   * Adds a vector of values for each parameter to the batch of {@code chunk}, which has one row per
   * element. The shorter array of a {@code zip_with} is padded with nulls. A segment of an {@link
   * ElementChunk} is a range of consecutive elements of one collection.
   */
  void bindParameters(ElementChunk chunk) {
    for (int parameterIndex = 0; parameterIndex < prototypes.size(); parameterIndex++) {
      ValueVector values = prototypes.get(parameterIndex).newVectorOfSameType(chunk.getRowCount());
      for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
        ArrayData array = getArray(parameterIndex, chunk.collectionIndexes()[segmentIndex]);
        int elementOffset = chunk.elementOffsets()[segmentIndex];
        int elementCount =
            Math.min(chunk.getSegmentLength(segmentIndex), array.numElements() - elementOffset);
        values.readElements(chunk.startRows()[segmentIndex], array, elementOffset, elementCount);
      }
      chunk.batch().variables.add(values);
    }
  }
}
