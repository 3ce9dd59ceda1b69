package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.TestValues.createString;
import static org.elementwise.execution.TestValues.createVector;

import org.apache.spark.sql.types.DataTypes;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.Test;

class PartialVectorTest {
  private final PartialVector vector = new PartialVector(DataTypes.StringType, 2);

  @Test
  void distinguishesNullFromAbsent() {
    vector.putRow(0, new ValueVector(DataTypes.StringType, 1), 0);
    assertThat(vector.containsRow(0)).isTrue();
    assertThat(vector.containsRow(1)).isFalse();
  }

  @Test
  void markPresentReturnsTrueOnlyOnce() {
    assertThat(vector.markPresent(1)).isTrue();
    assertThat(vector.markPresent(1)).isFalse();
  }

  @Test
  void putRowReplacesError() {
    vector.values.setError(0, new ArithmeticException());
    vector.putRow(0, createVector(DataTypes.StringType, createString(3)), 0);
    assertThat(vector.values.getValue(0)).isEqualTo(createString(3));
  }

  @Test
  void removeRowDropsReferenceToValue() {
    vector.putRow(0, createVector(DataTypes.StringType, createString(3)), 0);
    vector.removeRow(0);
    assertThat(vector.containsRow(0)).isFalse();
    assertThat(vector.values.getObject(0)).isNull();
  }
}
