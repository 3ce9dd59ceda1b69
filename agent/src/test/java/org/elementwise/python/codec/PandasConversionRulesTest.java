package org.elementwise.python.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.python.codec.PandasConversionRules.preservesArguments;
import static org.elementwise.python.codec.PandasConversionRules.preservesResults;

import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PandasConversionRulesTest {
  @Test
  void argumentsArePreservedOnlyWithoutNulls() {
    assertThat(preservesArguments(createVector(DataTypes.LongType, 1L, Long.MAX_VALUE))).isTrue();
    assertThat(preservesArguments(createVector(DataTypes.LongType, 1L, null))).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "9007199254740991, true",
    "-9007199254740991, true",
    "9007199254740992, false",
    "-9007199254740992, false",
    "-9223372036854775808, false"
  })
  void integerResultsArePreservedOnlyBelowTwoToThe53(long value, boolean expected) {
    assertThat(preservesResults(createVector(DataTypes.LongType, 1L, null, value)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"1e30, true", "-0.0, true", "Infinity, true", "NaN, false"})
  void floatingPointResultsArePreservedOnlyWithoutNaN(double value, boolean expected) {
    assertThat(preservesResults(createVector(DataTypes.DoubleType, null, value)))
        .isEqualTo(expected);
    assertThat(preservesResults(createVector(DataTypes.FloatType, null, (float) value)))
        .isEqualTo(expected);
  }

  @Test
  void stringResultsArePreserved() {
    assertThat(
            preservesResults(createVector(DataTypes.StringType, UTF8String.fromString("a"), null)))
        .isTrue();
  }

  private static ValueVector createVector(DataType dataType, Object... values) {
    ValueVector vector = new ValueVector(dataType, values.length);
    for (int rowId = 0; rowId < values.length; rowId++) {
      vector.setValue(rowId, values[rowId]);
    }
    return vector;
  }
}
