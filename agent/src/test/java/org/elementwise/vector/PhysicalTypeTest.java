package org.elementwise.vector;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.types.DataType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PhysicalTypeTest {
  @ParameterizedTest
  @CsvSource({"date, INT", "timestamp, LONG", "decimal(5), OBJECT", "array<int>, OBJECT"})
  void dataTypeMapsToItsInternalRepresentation(String ddl, PhysicalType expected) {
    assertThat(PhysicalType.of(DataType.fromDDL(ddl))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"BYTE, 127", "SHORT, 32767", "INT, 2147483647"})
  void integerRangeEndsAtTheTypesLimits(PhysicalType type, long maxValue) {
    long minValue = -maxValue - 1;
    assertThat(type.isInRange(maxValue)).isTrue();
    assertThat(type.isInRange(minValue)).isTrue();
    assertThat(type.isInRange(maxValue + 1)).isFalse();
    assertThat(type.isInRange(minValue - 1)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"0.1, true", "1e39, false", "Infinity, true", "NaN, true"})
  void floatRangeExcludesOnlyFiniteValuesThatOverflow(double value, boolean expected) {
    assertThat(PhysicalType.FLOAT.isInRange(Double.doubleToRawLongBits(value))).isEqualTo(expected);
  }

  @Test
  void onlyFloatIsRounded() {
    long bits = Double.doubleToRawLongBits(0.1);
    assertThat(PhysicalType.DOUBLE.roundToPrecision(bits)).isEqualTo(bits);
    assertThat(PhysicalType.FLOAT.roundToPrecision(bits))
        .isEqualTo(Double.doubleToRawLongBits((double) 0.1f));
  }
}
