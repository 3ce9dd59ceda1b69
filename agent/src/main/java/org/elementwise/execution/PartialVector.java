package org.elementwise.execution;

import java.io.Serializable;
import org.apache.spark.sql.types.DataType;
import org.elementwise.vector.ValueVector;

/**
 * A vector in which a row may be absent, meaning not computed. A present row holds a value, a null
 * or an error.
 */
final class PartialVector implements Serializable {
  private static final long serialVersionUID = 1;

  final ValueVector values;
  private final boolean[] isPresent;

  PartialVector(DataType type, int rowCount) {
    values = new ValueVector(type, rowCount);
    isPresent = new boolean[rowCount];
  }

  boolean containsRow(int rowId) {
    return isPresent[rowId];
  }

  /** Marks the row as present, and returns true if it was absent. The caller sets its value. */
  boolean markPresent(int rowId) {
    boolean wasAbsent = !isPresent[rowId];
    isPresent[rowId] = true;
    return wasAbsent;
  }

  void putRow(int rowId, ValueVector source, int sourceRowId) {
    isPresent[rowId] = true;
    values.clearError(rowId);
    values.copyRow(rowId, source, sourceRowId);
  }

  void removeRow(int rowId) {
    isPresent[rowId] = false;
    values.clearError(rowId);
    values.setNull(rowId);
  }
}
