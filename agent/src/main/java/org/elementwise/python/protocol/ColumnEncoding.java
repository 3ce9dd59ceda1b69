package org.elementwise.python.protocol;

/** How a column of arguments or results is serialized. */
public enum ColumnEncoding {
  /** The flat buffers of {@code RawColumnEncoder}, for arguments only. */
  RAW,
  /**
   * A list in Python's {@code marshal} format, for results that need no coercion to their declared
   * type.
   */
  MARSHAL,
  /** One pickled list. */
  PICKLE,
  /** One pickle per row, so that a result that the JVM cannot unpickle fails only its own row. */
  PICKLE_PER_ROW,
  /** An Arrow IPC stream with one column. */
  ARROW
}
