package org.elementwise.program.builder;

import java.util.Locale;

/** How a UDF call is evaluated. {@code explain()} and warnings print the names in lower case. */
public enum EvaluationStrategy {
  /**
   * The call is lifted out of the per-element loop: it is evaluated for the elements of many rows
   * in one batch.
   */
  LIFT,
  /** The Python worker runs the whole fold or sort that contains the call. */
  REPLAY,
  /**
   * The JVM evaluates the expression around the call, and makes a round trip to Python each time it
   * reaches the call. In a fold or a sort, the rows of a batch share that round trip.
   */
  CALLBACK;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
