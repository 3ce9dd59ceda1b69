package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AdaptiveBatchSizerTest {
  @Test
  void capsInitialSizeAtMaximum() {
    assertThat(new AdaptiveBatchSizer(64, 10).getBatchSize()).isEqualTo(10);
  }

  @Test
  void growsEightfoldUpToMaximumWhileValuesAreSmall() {
    AdaptiveBatchSizer sizer = new AdaptiveBatchSizer(1, 1000);
    List<Integer> batchSizes = new ArrayList<>();
    for (int batchIndex = 0; batchIndex < 5; batchIndex++) {
      sizer.updateBatchSize(createBatch(sizer.getBatchSize(), 0), MemoryLimits.TARGET_BATCH_BYTES);
      batchSizes.add(sizer.getBatchSize());
    }
    assertThat(batchSizes).containsExactly(8, 64, 512, 1000, 1000);
  }

  @Test
  void shrinksToTargetBytes() {
    AdaptiveBatchSizer sizer = new AdaptiveBatchSizer(100, 1000);
    sizer.updateBatchSize(
        createBatch(100, 4 * MemoryLimits.TARGET_BATCH_BYTES), MemoryLimits.TARGET_BATCH_BYTES);
    assertThat(sizer.getBatchSize()).isBetween(24, 25);
  }

  @Test
  void keepsOneRowWhenRowExceedsTargetBytes() {
    AdaptiveBatchSizer sizer = new AdaptiveBatchSizer(100, 1000);
    sizer.updateBatchSize(
        createBatch(1, 100 * MemoryLimits.TARGET_BATCH_BYTES), MemoryLimits.TARGET_BATCH_BYTES);
    assertThat(sizer.getBatchSize()).isEqualTo(1);
  }

  @Test
  void keepsSizeAfterShortBatch() {
    AdaptiveBatchSizer sizer = new AdaptiveBatchSizer(500, 1000);
    sizer.updateBatchSize(createBatch(2, 0), MemoryLimits.TARGET_BATCH_BYTES);
    assertThat(sizer.getBatchSize()).isEqualTo(500);
  }

  @Test
  void limitsSizeToTwiceTheEndRowAfterTruncation() {
    AdaptiveBatchSizer sizer = new AdaptiveBatchSizer(500, 1000);
    ScopeBatch batch = createBatch(500, 0);
    batch.truncate(3);
    sizer.updateBatchSize(batch, MemoryLimits.TARGET_BATCH_BYTES);
    assertThat(sizer.getBatchSize()).isEqualTo(6);
  }

  private static ScopeBatch createBatch(int rowCount, long retainedBytes) {
    ScopeBatch batch = new ScopeBatch(rowCount, Long.MAX_VALUE);
    batch.addRetainedBytes(retainedBytes);
    return batch;
  }
}
