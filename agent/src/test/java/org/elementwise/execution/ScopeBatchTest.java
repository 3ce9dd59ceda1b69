package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.TestValues.createString;
import static org.elementwise.execution.TestValues.createVector;

import org.apache.spark.sql.types.DataTypes;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.Test;

class ScopeBatchTest {
  private static final int MAX_RETAINED_BYTES = 10_000;

  private final ScopeBatch batch = new ScopeBatch(6, MAX_RETAINED_BYTES);

  @Test
  void truncatesAfterRowThatExceedsLimit() {
    ValueVector values =
        createVector(DataTypes.StringType, createString(6000), createString(6000), createString(1));
    batch.retainValues(values, new int[] {0, 1, 3, 5}, 1);
    assertThat(batch.getEndRow()).isEqualTo(4);
    assertThat(batch.isTruncatedAt(3)).isFalse();
    assertThat(batch.isTruncatedAt(4)).isTrue();
  }

  @Test
  void keepsFirstRowWhateverItsSize() {
    batch.retainValue(createString(10 * MAX_RETAINED_BYTES), 0);
    assertThat(batch.getEndRow()).isEqualTo(1);
  }

  @Test
  void excludesVectorBytesFromLimit() {
    batch.addVectorBytes(MAX_RETAINED_BYTES);
    assertThat(batch.getSizeInBytes()).isGreaterThan(MAX_RETAINED_BYTES);
    assertThat(batch.isFull()).isFalse();
  }

  @Test
  void truncateOnlyLowersEndRowAndExtendOnlyRaisesIt() {
    batch.truncate(2);
    batch.truncate(5);
    batch.increaseEndRow(1);
    assertThat(batch.getEndRow()).isEqualTo(2);
    batch.increaseEndRow(4);
    assertThat(batch.getEndRow()).isEqualTo(4);
  }

  @Test
  void separateLimitLeavesSizeAndEndRowUnchanged() {
    batch.retainValue(createString(2 * MAX_RETAINED_BYTES), 0);
    long sizeInBytes = batch.getSizeInBytes();
    int endRow =
        batch.runWithSeparateLimit(() -> {
          batch.retainValue(createString(1), 1);
          batch.retainValue(createString(2 * MAX_RETAINED_BYTES), 3);
        });
    assertThat(endRow).isEqualTo(4);
    assertThat(batch.getEndRow()).isEqualTo(1);
    assertThat(batch.getSizeInBytes()).isEqualTo(sizeInBytes);
  }

  @Test
  void mapsRowsToAncestorRows() {
    ScopeBatch child = batch.createChild(new int[] {2, 2, 5}, new int[] {0, 1, 0});
    ScopeBatch grandchild = child.createChild(new int[] {1, 1, 2}, new int[] {7, 8, 0});
    assertThat(grandchild.getAncestor(1)).isSameAs(child);
    assertThat(grandchild.getAncestorRows(0, new int[] {0, 2})).containsExactly(2, 5);
    assertThat(grandchild.getInputRow(2)).isEqualTo(5);
    assertThat(grandchild.getElementPath(1)).containsExactly(1, 8);
    assertThat(child.createChild(new int[] {1}).getElementPath(0)).containsExactly(1);
  }
}
