package org.elementwise.execution;

import org.elementwise.vector.ValueVector;

/**
 * Marks a row as <i>deferred</i> to a later batch: its value is not computed yet, because its batch
 * exceeded the memory limit or because an iterator UDF (one that takes an iterator of batches) is
 * waiting for more input.
 *
 * <p>A {@link ValueVector} holds a value or an error for each row. The marker is stored as the
 * row's error, so it propagates to the enclosing expressions like any other error. Code that
 * handles errors must check {@link #isDeferred} first.
 */
final class Deferral {
  /**
   * Identified by class and not by instance, because a deferred row's vectors may be serialized in
   * order to spill them.
   */
  private static final class Marker extends IllegalStateException {
    private static final long serialVersionUID = 1;

    Marker() {
      super("A deferred value was read");
    }
  }

  @SuppressWarnings("StaticAssignmentOfThrowable")
  private static final Throwable MARKER = new Marker();

  private Deferral() {}

  static void markDeferred(ValueVector values, int rowId) {
    values.setError(rowId, MARKER);
  }

  static boolean isDeferred(ValueVector values, int rowId) {
    return values.getError(rowId) instanceof Marker;
  }

  /** Returns the first deferred row of {@code values}, or its row count if there is none. */
  static int findFirstDeferred(ValueVector values) {
    for (int rowId = 0; values.mayHaveErrors() && rowId < values.getRowCount(); rowId++) {
      if (isDeferred(values, rowId)) {
        return rowId;
      }
    }
    return values.getRowCount();
  }
}
