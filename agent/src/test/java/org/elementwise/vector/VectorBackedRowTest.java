package org.elementwise.vector;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;

class VectorBackedRowTest {
  @Test
  void eachFieldReadsItsOwnRowId() {
    ValueVector vector = new ValueVector(DataTypes.FloatType, 3);
    vector.setValue(0, 1.5f);
    vector.setValue(1, 2.5f);
    VectorBackedRow row = new VectorBackedRow(2);
    row.setVector(0, vector);
    row.setVector(1, vector);

    row.setRowId(0, 1);
    assertThat(row.getFloat(0)).isEqualTo(2.5f);
    assertThat(row.getFloat(1)).isEqualTo(1.5f);
    row.setRowId(0, 2);
    assertThat(row.isNullAt(0)).isTrue();
  }

  @Test
  void nullRowIdNeedsNoVector() {
    VectorBackedRow row = new VectorBackedRow(1);
    row.setRowId(0, VectorBackedRow.NULL_ROW_ID);
    assertThat(row.isNullAt(0)).isTrue();
    assertThat(row.genericGet(0)).isNull();
  }

  @Test
  void constantsFollowVectorBackedFields() {
    VectorBackedRow row = new VectorBackedRow(2, "constant");
    assertThat(row.numFields()).isEqualTo(3);
    assertThat(row.genericGet(2)).isEqualTo("constant");
  }
}
