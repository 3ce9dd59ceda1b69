package org.elementwise.compiler.ir;

/** Signals that a UDF cannot be compiled, and must run in Python. It has no stack trace. */
public final class UnsupportedUdfException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** {@code reason} is a clause that completes "Python UDF f is not compiled: ". */
  public UnsupportedUdfException(String reason) {
    super(reason, null, false, false);
  }

  /** {@code location} is a line of the user's code, such as "udfs.py:12". */
  public UnsupportedUdfException(String location, String reason) {
    this(location + ": " + reason);
  }
}
