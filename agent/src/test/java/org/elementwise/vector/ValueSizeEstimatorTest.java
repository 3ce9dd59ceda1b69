package org.elementwise.vector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.vector.ValueSizeEstimator.estimateHeapBytes;
import static org.elementwise.vector.ValueSizeEstimator.estimateSerializedBytes;

import java.util.Collections;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ValueSizeEstimatorTest {
  private static final int PAYLOAD_BYTES = 100_000;

  static Stream<Named<Object>> createLargeValues() {
    UTF8String string = UTF8String.fromString("é".repeat(PAYLOAD_BYTES / 2));
    return Stream.of(
        Named.of("string", string),
        Named.of("binary", new byte[PAYLOAD_BYTES]),
        Named.of("unsafe array", UnsafeArrayData.fromPrimitiveArray(new long[12_400])),
        Named.of("unsafe row", UnsafeRow.createFromByteArray(PAYLOAD_BYTES, 1)),
        Named.of("nested array", createArray(createArray(string), null)),
        Named.of("struct", new GenericInternalRow(new Object[] {1, string})),
        Named.of("map key", new ArrayBasedMapData(createArray(string), createArray(1))),
        Named.of("map value", new ArrayBasedMapData(createArray(1), createArray(string))),
        Named.of("variant", new VariantVal(new byte[PAYLOAD_BYTES], new byte[0])));
  }

  @ParameterizedTest
  @MethodSource("createLargeValues")
  void estimateOfLargeValueIsCloseToItsPayload(Object value) {
    assertThat(estimateSerializedBytes(value)).isBetween(100_000L, 101_000L);
    assertThat(estimateHeapBytes(value)).isBetween(100_000L, 101_000L);
  }

  @Test
  void nullAndFixedWidthValuesTakeOneWordWhenSerialized() {
    assertThat(Stream.of(null, true, 1, 1.5, Decimal.apply(1), new CalendarInterval(1, 1, 1)))
        .allSatisfy(value -> assertThat(estimateSerializedBytes(value)).isEqualTo(Long.BYTES));
  }

  @Test
  void heapEstimateIncludesOverheadOfEachElement() {
    GenericArrayData emptyStrings =
        createArray(Collections.nCopies(1000, UTF8String.EMPTY_UTF8).toArray());
    assertThat(estimateHeapBytes(emptyStrings))
        .isGreaterThan(5 * estimateSerializedBytes(emptyStrings));
  }

  private static GenericArrayData createArray(Object... elements) {
    return new GenericArrayData(elements);
  }
}
