package org.elementwise.execution;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.elementwise.vector.ValueVector;

/** Consecutive input rows of {@link ElementwiseExec}, in row or columnar format. */
interface InputRows {
  int getRowCount();

  /** Returns a row, which the next call may overwrite. */
  InternalRow getRow(int rowId);

  /** Returns the values of the field at {@code ordinal}, whose type is {@code type}. */
  ValueVector readColumn(int ordinal, DataType type);

  InputRows sliceRows(int startRow, int endRow);

  /** Returns these rows in a serializable form, which stays valid when more input is read. */
  RowList toRowList();
}
