package org.elementwise.python.protocol;

/** The first field of a request from the JVM to a Python worker. */
public enum RequestType {
  /**
   * Registers a call site, which is one application of a UDF with its argument types. Later
   * requests refer to it by its index in order of registration.
   */
  DEFINE_CALL_SITE,
  /** Calls a UDF for a batch of rows. */
  CALL,
  /**
   * Requests the last results again, in the next {@link ColumnEncoding} of MARSHAL, PICKLE and
   * PICKLE_PER_ROW, without calling the UDF.
   */
  REENCODE,
  /** Runs an iterator UDF, which takes an iterator over batches, to its end. */
  FINISH,
  /**
   * Registers a fold's merge function or a sort's comparator, under the next index, by which {@link
   * #REPLAY} refers to it.
   */
  DEFINE_REPLAY_EXPRESSION,
  /** Folds or sorts a batch of arrays entirely in the worker, which is called a replay. */
  REPLAY,
  /** Resumes a replay after {@link ReplayStatus#NEEDS_COERCION}. */
  COERCION_RESULT,
  /** Translates a UDF's bytecode to the IR of {@code UdfCompiler}. */
  TRANSLATE,
  /**
   * Checks that a UDF's captured values, such as globals and closure variables, have not changed
   * since {@link #TRANSLATE} turned them into constants.
   */
  VALIDATE_CAPTURES,
  /** Appends a batch to an iterator UDF's input. */
  SUBMIT,
  /** Requests results that the worker has buffered, or that an iterator UDF has yet to yield. */
  FETCH,
  /** Checks whether an iterator UDF yields a result without further input. */
  POLL,
  /** Ends an iterator UDF's input. */
  END_INPUT,
  /** Frees buffered results that will not be fetched. */
  RELEASE
}
