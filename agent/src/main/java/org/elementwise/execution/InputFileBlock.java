package org.elementwise.execution;

import java.io.Serializable;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.unsafe.types.UTF8String;
import org.elementwise.util.ExpressionUtils;

/**
 * A snapshot of Spark's thread-local {@link InputFileBlockHolder}, from which {@code
 * input_file_name}, {@code input_file_block_start} and {@code input_file_block_length} read their
 * values.
 */
record InputFileBlock(UTF8String path, long start, long length) implements Serializable {
  static InputFileBlock getCurrent() {
    return new InputFileBlock(
        InputFileBlockHolder.getInputFilePath(),
        InputFileBlockHolder.getStartOffset(),
        InputFileBlockHolder.getLength());
  }

  /**
   * Returns true if this is the current block of the thread. Spark creates a new path object
   * whenever it sets the block, so an identical path object implies an unchanged block.
   */
  boolean isCurrent() {
    return ExpressionUtils.isSameInstance(path, InputFileBlockHolder.getInputFilePath())
        || equals(getCurrent());
  }

  void makeCurrent() {
    if (isCurrent()) {
      return;
    }
    if (path.numBytes() == 0) {
      InputFileBlockHolder.unset();
    } else {
      InputFileBlockHolder.set(path.toString(), start, length);
    }
  }
}
