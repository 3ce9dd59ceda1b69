package org.elementwise.compiler.types;

/**
 * A Python exception, of which only the class is known. An intrinsic throws one only where CPython
 * is certain to raise that class. If the UDF does not catch it, the call {@linkplain Fallback falls
 * back} to Python, which raises the exception with its message and traceback.
 */
public final class PyError extends RuntimeException {
  private static final long serialVersionUID = 1;

  public final String className;

  /** The instance has no stack trace and no mutable state, so all threads can throw it. */
  public PyError(String className) {
    super(className, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    this.className = className;
  }
}
