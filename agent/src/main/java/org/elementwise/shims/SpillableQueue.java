package org.elementwise.shims;

import java.io.File;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;

/**
 * A FIFO queue of serialized objects, whose memory the current task's memory manager accounts for
 * and can spill to disk. It wraps {@code HybridRowQueue}, in which Spark buffers rows for its own
 * Python UDFs. The memory is released when the queue becomes empty or the task ends.
 */
public final class SpillableQueue<T extends Serializable> {
  /** A {@code HybridRowQueue}, or null while the queue is empty. */
  private @Nullable Object rowQueue;

  private long size;

  public boolean isEmpty() {
    return size == 0;
  }

  /** Appends a serialized copy of {@code element}. It must be called in a task. */
  public void add(T element) {
    if (rowQueue == null) {
      TaskContext task = TaskContext.get();
      File spillDirectory =
          new File(
              ReflectiveMember.GET_LOCAL_DIR.invokeStatic(String.class, SparkEnv.get().conf()));
      rowQueue =
          ReflectiveMember.CREATE_ROW_QUEUE.invokeStatic(
              Object.class, task.taskMemoryManager(), spillDirectory, /* numFields */ 0);
      task.addTaskCompletionListener((TaskCompletionListener) _ -> close());
    }
    // The bytes are stored as an UnsafeRow with no fields, whose size must be a multiple of 8.
    byte[] bytes = Utils.serialize(element);
    byte[] paddedBytes = Arrays.copyOf(bytes, (bytes.length + 7) & ~7);
    UnsafeRow row = new UnsafeRow(0);
    row.pointTo(paddedBytes, paddedBytes.length);
    ReflectiveMember.ROW_QUEUE_ADD.invoke(rowQueue, row);
    size++;
  }

  /** Removes and returns the oldest element. The queue must not be empty. */
  public T remove() {
    UnsafeRow row =
        (UnsafeRow) Objects.requireNonNull(ReflectiveMember.ROW_QUEUE_REMOVE.invoke(rowQueue));
    T element = Utils.deserialize(row.getBytes(), Thread.currentThread().getContextClassLoader());
    if (--size == 0) {
      close();
    }
    return element;
  }

  private void close() {
    if (rowQueue != null) {
      ReflectiveMember.ROW_QUEUE_CLOSE.invoke(rowQueue);
      rowQueue = null;
    }
  }
}
