package org.elementwise.python.protocol;

/** Why one array failed in a replay, which runs a whole fold or sort in the Python worker. */
public enum ReplayErrorCause {
  /** A UDF raised an exception. */
  UDF_EXCEPTION,
  /** An operation overflowed or divided by zero, where Spark raises an error for that. */
  ARITHMETIC_ERROR,
  /** A comparator returned null, where Spark raises an error for that. */
  NULL_COMPARATOR_RESULT,
  /** The JVM failed to coerce a UDF's result to its declared type. */
  COERCION_ERROR
}
