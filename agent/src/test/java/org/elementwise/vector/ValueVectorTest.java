package org.elementwise.vector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Compares vectors with lists in which each item is a value, null or a {@link Throwable}. */
class ValueVectorTest {
  private static final int ROW_COUNT = 100;

  private final Random random = new Random(1);
  private final IOException rowError = new IOException("error in a row");

  @ParameterizedTest
  @EnumSource
  void rowsAreInitiallyNull(PhysicalType type) {
    ValueVector vector = new ValueVector(toDataType(type), 3);
    assertThat(toList(vector)).containsExactly(null, null, null);
    assertThat(vector.mayHaveErrors()).isFalse();
    assertThat(vector.isPrimitive()).isEqualTo(type != PhysicalType.OBJECT);
  }

  @ParameterizedTest
  @EnumSource
  void valuesNullsAndErrorsRoundTrip(PhysicalType type) {
    List<Object> rows = addErrors(generateValues(type, ROW_COUNT));
    assertThat(toList(toVector(type, rows))).isEqualTo(rows);
  }

  @ParameterizedTest
  @EnumSource
  void nullRowsIncludeRowsWithErrors(PhysicalType type) {
    List<Object> rows = addErrors(generateValues(type, ROW_COUNT));
    int[] expected =
        IntStream.range(0, ROW_COUNT)
            .filter(rowId -> rows.get(rowId) == null || rows.get(rowId) instanceof Throwable)
            .toArray();
    assertThat(toVector(type, rows).findNullRows()).isEqualTo(expected);
  }

  @ParameterizedTest
  @EnumSource
  void gatherCopiesSelectedRows(PhysicalType type) {
    // A primitive vector without errors takes a separate code path.
    List<Object> values = generateValues(type, ROW_COUNT);
    for (List<Object> rows : List.of(values, addErrors(values))) {
      int[] rowIds = random.ints(150, 0, ROW_COUNT).toArray();
      assertThat(toList(toVector(type, rows).gatherRows(rowIds)))
          .isEqualTo(Arrays.stream(rowIds).mapToObj(rows::get).toList());
    }
  }

  @ParameterizedTest
  @EnumSource
  void scatterWritesOnlySelectedRows(PhysicalType type) {
    List<Object> expected = generateValues(type, ROW_COUNT);
    ValueVector vector = toVector(type, expected);
    int[] rowIds = random.ints(0, ROW_COUNT).distinct().limit(40).toArray();
    List<Object> sourceRows = addErrors(generateValues(type, rowIds.length));

    vector.scatterRows(rowIds, toVector(type, sourceRows));

    for (int i = 0; i < rowIds.length; i++) {
      expected.set(rowIds[i], sourceRows.get(i));
    }
    assertThat(toList(vector)).isEqualTo(expected);
  }

  @ParameterizedTest
  @EnumSource
  void rangeConvertsToArrayData(PhysicalType type) {
    List<Object> values = generateValues(type, ROW_COUNT);
    ArrayData array = toVector(type, values).toArrayData(5, 90);
    assertThat(Arrays.asList(array.toObjectArray(toDataType(type))))
        .isEqualTo(values.subList(5, 90));
  }

  @ParameterizedTest
  @EnumSource
  void elementsAreReadFromGenericAndUnsafeArrays(PhysicalType type) {
    List<Object> values = generateValues(type, ROW_COUNT);
    List<Object> expected = new ArrayList<>(Collections.nCopies(2, null));
    expected.addAll(values.subList(10, 90));
    ArrayData genericArray = new GenericArrayData(values.toArray());
    ArrayData unsafeArrayIfPrimitive = toVector(type, values).toArrayData(0, ROW_COUNT);

    for (ArrayData array : List.of(genericArray, unsafeArrayIfPrimitive)) {
      ValueVector vector = new ValueVector(toDataType(type), 82);
      vector.readElements(2, array, 10, 80);
      assertThat(toList(vector)).isEqualTo(expected);
    }
  }

  @Test
  void errorIsThrownOnlyWhenItsRowIsRead() {
    ValueVector vector = toVector(PhysicalType.LONG, List.of(1L, rowError, 3L));
    assertThat(vector.getValue(2)).isEqualTo(3L);
    assertThat(vector.isNullAt(1)).isTrue();
    assertThatThrownBy(() -> vector.getValue(1)).isSameAs(rowError);
  }

  @Test
  void firstErrorIsSearchedOnlyInRange() {
    ValueVector vector = toVector(PhysicalType.LONG, List.of(1L, rowError, new IOException(), 4L));
    assertThat(vector.findFirstError(0, 4)).isSameAs(rowError);
    assertThat(vector.findFirstError(0, 1)).isNull();
    assertThat(vector.findFirstError(3, 4)).isNull();
  }

  @Test
  void scatterKeepsAnErrorAndReplaceClearsIt() {
    ValueVector vector = toVector(PhysicalType.LONG, List.of(rowError, rowError));
    ValueVector source = toVector(PhysicalType.LONG, List.of(7L));
    vector.scatterRows(new int[] {0}, source);
    vector.replaceRows(new int[] {1}, source);
    assertThat(toList(vector)).containsExactly(rowError, 7L);
  }

  @Test
  void nullAndErrorAreNeitherTrueNorFalse() {
    ValueVector vector = toVector(PhysicalType.BOOLEAN, Arrays.asList(true, false, null, rowError));
    assertThat(SelectionVectors.selectMatching(4, rowId -> vector.hasBooleanValue(rowId, true)))
        .containsExactly(0);
    assertThat(SelectionVectors.selectMatching(4, rowId -> vector.hasBooleanValue(rowId, false)))
        .containsExactly(1);
  }

  @Test
  void sliceCopiesUnlessItCoversAllRows() {
    ValueVector vector = toVector(PhysicalType.INT, List.of(1, 2, 3));
    assertThat(vector.sliceRows(0, 3)).isSameAs(vector);
    assertThat(toList(vector.sliceRows(1, 3))).containsExactly(2, 3);
  }

  @Test
  void gatherElementsMapsNegativeIndexToNull() {
    ArrayData elements =
        new ValueVector(DataTypes.IntegerType, 0)
            .gatherElements(new GenericArrayData(new int[] {10, 20}), new int[] {1, -1, 0});
    assertThat(elements.toObjectArray(DataTypes.IntegerType)).containsExactly(20, null, 10);
  }

  @Test
  void sizeCountsConsecutiveReferencesToOneObjectOnce() {
    UTF8String string = UTF8String.fromString("a");
    UTF8String equalString = UTF8String.fromString("a");
    ValueVector vector =
        toVector(PhysicalType.OBJECT, List.of(string, string, equalString, string));
    assertThat(vector.estimateSizeInBytes(2, _ -> 100)).isEqualTo(2 * Long.BYTES + 100);
    assertThat(vector.estimateSizeInBytes(4, _ -> 100)).isEqualTo(4 * Long.BYTES + 300);
  }

  /** Returns a mutable list of random values, of which about a quarter are null. */
  private List<Object> generateValues(PhysicalType type, int count) {
    List<Object> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      values.add(random.nextInt(4) == 0 ? null : generateValue(type));
    }
    return values;
  }

  private Object generateValue(PhysicalType type) {
    return switch (type) {
      case BOOLEAN -> random.nextBoolean();
      case BYTE -> (byte) random.nextInt();
      case SHORT -> (short) random.nextInt();
      case INT -> random.nextInt();
      case LONG -> random.nextLong();
      case FLOAT -> Float.intBitsToFloat(random.nextInt());
      case DOUBLE -> Double.longBitsToDouble(random.nextLong());
      case OBJECT -> UTF8String.fromString("string" + random.nextInt());
    };
  }

  /** Returns a copy of {@code values} in which about a fifth are replaced with distinct errors. */
  private List<Object> addErrors(List<Object> values) {
    return values.stream()
        .map(value -> random.nextInt(5) == 0 ? new IOException() : value)
        .toList();
  }

  private static DataType toDataType(PhysicalType type) {
    return type == PhysicalType.OBJECT ? DataTypes.StringType : DataType.fromDDL(type.name());
  }

  private static ValueVector toVector(PhysicalType type, List<?> rows) {
    ValueVector vector = new ValueVector(toDataType(type), rows.size());
    for (int rowId = 0; rowId < rows.size(); rowId++) {
      if (rows.get(rowId) instanceof Throwable error) {
        vector.setError(rowId, error);
      } else {
        vector.setValue(rowId, rows.get(rowId));
      }
    }
    return vector;
  }

  private static List<Object> toList(ValueVector vector) {
    return IntStream.range(0, vector.getRowCount())
        .mapToObj(rowId ->
            vector.getError(rowId) == null ? vector.getValue(rowId) : vector.getError(rowId))
        .toList();
  }
}
