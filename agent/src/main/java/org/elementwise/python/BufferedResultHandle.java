package org.elementwise.python;

/**
 * The placeholder for a result that did not fit the worker's response. A row of a {@code
 * ValueVector} holds a value or an exception, and this is stored as the exception. It is never
 * thrown: the caller passes its sequence number to {@link PythonWorkerClient#fetchResults}.
 */
public final class BufferedResultHandle extends Exception {
  private static final long serialVersionUID = 1;

  /**
   * The result's sequence number in the worker's buffer, counted from 0 for each call site (one
   * application of a UDF in a query).
   */
  public final long sequenceNumber;

  BufferedResultHandle(long sequenceNumber) {
    super(null, null, false, false);
    this.sequenceNumber = sequenceNumber;
  }
}
