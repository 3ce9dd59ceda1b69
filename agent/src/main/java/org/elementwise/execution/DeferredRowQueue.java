package org.elementwise.execution;

import java.util.ArrayDeque;
import java.util.Deque;
import org.elementwise.shims.SpillableQueue;

/**
 * A FIFO queue of input rows that must be evaluated again, because an earlier batch left them
 * unfinished (see {@link BatchScheduler}). The first {@code maxHeapBytes} are kept as objects. The
 * rest are serialized into memory that the task's memory manager can spill.
 */
final class DeferredRowQueue {
  private record Entry(InputBatch batch, long sizeInBytes) {}

  private final long maxHeapBytes;
  private final Deque<Entry> heapEntries = new ArrayDeque<>();
  private final SpillableQueue<InputBatch> serializedBatches = new SpillableQueue<>();

  private long heapBytes;

  DeferredRowQueue(long maxHeapBytes) {
    this.maxHeapBytes = maxHeapBytes;
  }

  boolean isEmpty() {
    return heapEntries.isEmpty() && serializedBatches.isEmpty();
  }

  /**
   * Puts back rows that were just removed for evaluation. They do not count toward {@code
   * maxHeapBytes}.
   */
  void addFirst(InputBatch batch) {
    heapEntries.addFirst(new Entry(batch, 0));
  }

  void addLast(InputBatch batch, long savedResultBytes) {
    long byteCount = savedResultBytes + batch.rows().toRowList().estimateHeapBytes();
    if (isEmpty() || (serializedBatches.isEmpty() && heapBytes + byteCount <= maxHeapBytes)) {
      heapEntries.addLast(new Entry(batch, byteCount));
      heapBytes += byteCount;
    } else {
      serializedBatches.add(batch);
    }
  }

  /** Removes at least one row, and at most {@code maxRowCount}. */
  InputBatch removeFirst(int maxRowCount) {
    Entry entry =
        heapEntries.isEmpty()
            ? new Entry(serializedBatches.remove(), 0)
            : heapEntries.removeFirst();
    heapBytes -= entry.sizeInBytes();
    InputBatch batch = entry.batch();
    if (batch.rows().getRowCount() <= maxRowCount) {
      return batch;
    }
    addFirst(batch.sliceRows(maxRowCount, batch.rows().getRowCount()));
    return batch.sliceRows(0, maxRowCount);
  }
}
