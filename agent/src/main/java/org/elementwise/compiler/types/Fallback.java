package org.elementwise.compiler.types;

/**
 * Aborts the current call of a Python UDF that was compiled to JVM bytecode, so that the Python
 * worker evaluates it instead. Python may then raise an error, or return a result that the JVM
 * cannot compute exactly.
 *
 * <p>This class is not itself the exception, because HotSpot does not inline the methods of a
 * {@link Throwable}.
 */
public final class Fallback {
  /** The maximum length of a string that compiled code builds. Bounds its use of the heap. */
  public static final int MAX_STRING_LENGTH = 1 << 22;

  /** The maximum size of a collection that compiled code builds. Bounds its use of the heap. */
  public static final int MAX_ITEM_COUNT = 1 << 18;

  /** Has no stack trace and no mutable state, so all threads can throw the same instance. */
  private static final class FallbackException extends RuntimeException {
    private static final long serialVersionUID = 1;

    FallbackException() {
      super(null, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    }
  }

  @SuppressWarnings("StaticAssignmentOfThrowable")
  private static final RuntimeException EXCEPTION = new FallbackException();

  private Fallback() {}

  /** Returns the exception to throw in order to fall back to Python. */
  public static RuntimeException getException() {
    return EXCEPTION;
  }

  /** Falls back to Python if {@code condition} is false. */
  public static void require(boolean condition) {
    if (!condition) {
      throw EXCEPTION;
    }
  }
}
