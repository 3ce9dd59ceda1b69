package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.TestValues.createArray;
import static org.elementwise.execution.TestValues.createChunk;
import static org.elementwise.execution.TestValues.createMap;
import static org.elementwise.execution.TestValues.createVector;
import static org.elementwise.execution.TestValues.toList;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.Test;

class FlattenedCollectionsTest {
  private static final DataType ARRAY_TYPE = DataTypes.createArrayType(DataTypes.IntegerType);
  private static final DataType MAP_TYPE =
      DataTypes.createMapType(DataTypes.IntegerType, DataTypes.IntegerType);

  @Test
  void bindsSegmentsFromTheirOffsets() {
    FlattenedCollections collections =
        new FlattenedCollections(
            List.of(
                createVector(
                    ARRAY_TYPE, createArray(1, 2, 3), createArray(), createArray(null, 5, 6))));
    ElementChunk chunk =
        new ElementChunk(
            new ScopeBatch(4, Long.MAX_VALUE),
            2,
            new int[] {0, 2},
            new int[] {1, 0},
            new int[] {0, 2, 4});
    collections.bindParameters(chunk);
    assertThat(toList(chunk.getLastVariable())).containsExactly(2, 3, null, 5);
    assertThat(collections.getTotalSize()).isEqualTo(6);
    assertThat(collections.estimateLockStepWidth(100)).isEqualTo(2);
    assertThat(collections.estimateLockStepWidth(3)).isLessThan(2);
  }

  @Test
  void padsShorterArrayWithNulls() {
    assertThat(
            bindAllElements(
                createVector(ARRAY_TYPE, createArray(1, 2), createArray()),
                createVector(ARRAY_TYPE, createArray(7), createArray(8))))
        .containsExactly(Arrays.asList(1, 2, null), Arrays.asList(7, null, 8));
  }

  @Test
  void padsSegmentThatStartsAfterShorterArray() {
    FlattenedCollections collections =
        new FlattenedCollections(
            List.of(
                createVector(ARRAY_TYPE, createArray(1, 2, 3, 4)),
                createVector(ARRAY_TYPE, createArray(7))));
    ElementChunk chunk = createChunk(2);
    chunk.elementOffsets()[0] = 2;
    collections.bindParameters(chunk);
    assertThat(toList(chunk.getLastVariable())).containsExactly(null, null);
  }

  @Test
  void bindsKeysAndValuesOfMap() {
    assertThat(bindAllElements(createVector(MAP_TYPE, createMap(List.of(1, 2), List.of(10, 20)))))
        .containsExactly(List.of(1, 2), List.of(10, 20));
  }

  @Test
  void alignsValuesOfTwoMapsByKey() {
    assertThat(
            bindAllElements(
                createVector(MAP_TYPE, createMap(List.of(1, 2), List.of(10, 20))),
                createVector(MAP_TYPE, createMap(List.of(3, 1), List.of(33, 11)))))
        .containsExactly(
            List.of(1, 2, 3), Arrays.asList(10, 20, null), Arrays.asList(11, null, 33));
  }

  /** Returns the values of each lambda parameter, for a chunk that holds all elements. */
  private static List<List<Object>> bindAllElements(ValueVector... operands) {
    FlattenedCollections collections = new FlattenedCollections(List.of(operands));
    ElementChunk chunk =
        createChunk(
            IntStream.range(0, collections.getCollectionCount())
                .map(collections::getSize)
                .toArray());
    collections.bindParameters(chunk);
    return chunk.batch().variables.stream().map(TestValues::toList).toList();
  }
}
