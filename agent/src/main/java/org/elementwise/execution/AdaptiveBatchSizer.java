package org.elementwise.execution;

/**
 * Chooses the row count of the next batch from the size in bytes of the previous one, so that a
 * batch has about a target size. The size of a UDF's results is not known in advance, so the row
 * count grows gradually.
 */
final class AdaptiveBatchSizer {
  private static final int MAX_GROWTH_FACTOR = 8;

  private final int minBatchSize;
  private final int maxBatchSize;
  private int batchSize;

  AdaptiveBatchSizer(int initialBatchSize, int maxBatchSize) {
    this(initialBatchSize, 1, maxBatchSize);
  }

  private AdaptiveBatchSizer(int initialBatchSize, int minBatchSize, int maxBatchSize) {
    this.minBatchSize = minBatchSize;
    this.maxBatchSize = maxBatchSize;
    this.batchSize = Math.min(initialBatchSize, maxBatchSize);
  }

  static AdaptiveBatchSizer ofFixedSize(int batchSize) {
    return new AdaptiveBatchSizer(batchSize, batchSize, batchSize);
  }

  /** Returns the maximum row count of the next batch. */
  int getBatchSize() {
    return batchSize;
  }

  void updateBatchSize(ScopeBatch evaluatedBatch, long targetBytes) {
    long rowCount = evaluatedBatch.getEndRow();
    long targetRowCount = rowCount * targetBytes / Math.max(evaluatedBatch.getSizeInBytes(), 1);
    // A batch that exceeds the memory limit is truncated: its remaining rows are saved for a later
    // batch. Growth is then slower, or the next batch would probably truncate those rows again.
    boolean isTruncated = rowCount < evaluatedBatch.allRows.length;
    long growthLimit =
        isTruncated ? 2 * rowCount : Math.max(batchSize, rowCount * MAX_GROWTH_FACTOR);
    batchSize =
        (int) Math.max(minBatchSize, Math.min(maxBatchSize, Math.min(targetRowCount, growthLimit)));
  }
}
