package org.elementwise.python.protocol;

/**
 * The state of a replay, which runs whole folds or sorts in the Python worker. It is the first
 * field of a response to {@link RequestType#REPLAY} or {@link RequestType#COERCION_RESULT}.
 */
public enum ReplayStatus {
  /** The replay has ended, and the results and errors of the arrays follow. */
  DONE,
  /** A value in the request does not convert to a Python value. No UDF was called. */
  REJECTED,
  /**
   * A UDF result that does not match its declared type follows, for the JVM to coerce. The worker
   * waits for {@link RequestType#COERCION_RESULT}.
   */
  NEEDS_COERCION
}
