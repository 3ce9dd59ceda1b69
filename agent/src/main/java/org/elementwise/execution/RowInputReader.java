package org.elementwise.execution;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Copies input rows into batches. All batches reuse one buffer, which saves allocating each row.
 */
final class RowInputReader extends InputReader {
  private final Iterator<InternalRow> source;
  private final boolean matchesArrowBatches;
  private final long maxBatchBytes;
  private final UnsafeRow rowView;
  private boolean isExhausted;

  /** The bytes of the current batch's rows, back to back. */
  private byte[] buffer = new byte[0];

  /** The start of each row in {@link #buffer}, followed by the end of the last. */
  private int[] offsets = new int[2];

  /** The first row of a new file block, which was read but belongs to the next batch. */
  private @Nullable UnsafeRow nextRow;

  /**
   * @param matchesArrowBatches whether a batch must have the rows of one of Spark's Arrow batches.
   *     It then may span several files, and has a higher size limit.
   */
  RowInputReader(
      Iterator<InternalRow> source,
      List<DataType> fieldTypes,
      long limit,
      boolean matchesArrowBatches) {
    super(fieldTypes, limit);
    this.source = source;
    this.matchesArrowBatches = matchesArrowBatches;
    maxBatchBytes =
        matchesArrowBatches
            ? MemoryLimits.MAX_ARROW_BATCH_BYTES
            : MemoryLimits.MAX_INPUT_BATCH_BYTES;
    rowView = new UnsafeRow(fieldTypes.size());
  }

  @Override
  @Nullable InputBatch readBatch(int maxRowCount) {
    if (buffer.length > 2 * maxBatchBytes) {
      buffer = new byte[0]; // It grew for one very large row.
    }
    sourceBlock.makeCurrent();
    // makeCurrent may have created a new path object. Store that one, because isCurrent first
    // compares paths by identity.
    sourceBlock = InputFileBlock.getCurrent();
    UnsafeRow row = nextRow != null ? nextRow : readRow();
    nextRow = null;
    InputFileBlock batchBlock = sourceBlock;
    int endRow = clampToLimit(readRowCount - 1, maxRowCount);
    int rowCount = 0;
    for (; row != null; row = readRow()) {
      if (!matchesArrowBatches && !ExpressionUtils.isSameInstance(batchBlock, sourceBlock)) {
        nextRow = row;
        break;
      }
      appendRow(row, rowCount++);
      if (rowCount == endRow || offsets[rowCount] >= maxBatchBytes) {
        break;
      }
    }
    return rowCount == 0 ? null : new InputBatch(new RowRange(0, rowCount), batchBlock, null);
  }

  @Override
  InternalRow getBufferedRow(int index) {
    rowView.pointTo(
        buffer,
        (long) Platform.BYTE_ARRAY_OFFSET + offsets[index],
        offsets[index + 1] - offsets[index]);
    return rowView;
  }

  @Override
  ValueVector readBufferedColumn(int ordinal, DataType type, int firstIndex, int rowCount) {
    return ValueVector.ofField(
        type, rowCount, rowId -> getBufferedRow(firstIndex + rowId), ordinal);
  }

  private void appendRow(UnsafeRow row, int index) {
    int endOffset = Math.addExact(offsets[index], row.getSizeInBytes());
    if (endOffset > buffer.length) {
      buffer =
          Arrays.copyOf(buffer, (int) Math.max(endOffset, Math.min(2L * endOffset, maxBatchBytes)));
    }
    if (index + 1 == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * offsets.length);
    }
    row.writeToMemory(buffer, (long) Platform.BYTE_ARRAY_OFFSET + offsets[index]);
    offsets[index + 1] = endOffset;
  }

  /**
   * Returns the source's next row, which is valid until the next call, or null if there is none.
   */
  private @Nullable UnsafeRow readRow() {
    UnsafeRow row = null;
    try {
      if (!isExhausted && source.hasNext()) {
        row = toUnsafeRow(source.next());
        readRowCount++;
      }
    } catch (Exception error) {
      sourceError = error;
    }
    isExhausted = row == null;
    if (!sourceBlock.isCurrent()) {
      sourceBlock = InputFileBlock.getCurrent();
    }
    return row;
  }
}
