package org.elementwise.execution;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;

/** Input rows that were copied to the heap. */
record RowList(List<InternalRow> rows) implements InputRows, Serializable {
  @Override
  public int getRowCount() {
    return rows.size();
  }

  @Override
  public InternalRow getRow(int rowId) {
    return rows.get(rowId);
  }

  @Override
  public ValueVector readColumn(int ordinal, DataType type) {
    return ValueVector.ofField(type, rows.size(), rows::get, ordinal);
  }

  @Override
  public RowList sliceRows(int startRow, int endRow) {
    return new RowList(new ArrayList<>(rows.subList(startRow, endRow)));
  }

  @Override
  public RowList toRowList() {
    return this;
  }

  long estimateHeapBytes() {
    return rows.stream().mapToLong(ValueSizeEstimator::estimateHeapBytes).sum();
  }
}
