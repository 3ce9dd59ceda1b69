package org.elementwise.execution;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.SparkErrors;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ProjectionFactory;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Divides one partition of the input of {@link ElementwiseExec} into batches, in such a way that
 * reading ahead is not observable. An exception from the source (the child operator's iterator) is
 * held until all earlier rows are evaluated, and each batch carries the {@link InputFileBlock} of
 * its rows, so that {@code input_file_name} stays correct. A subclass buffers the rows that it read
 * most recently.
 */
abstract class InputReader {

  /** The file block that the source set most recently. */
  InputFileBlock sourceBlock = InputFileBlock.getCurrent();

  long readRowCount;
  @Nullable Exception sourceError;
  private final List<DataType> fieldTypes;
  private final long limit;
  private @Nullable UnaryOperator<InternalRow> unsafeProjection;

  /**
   * @param limit the number of rows that a {@code LIMIT} above the operator reads. A batch ends at
   *     that row, so that no UDF is called for discarded rows. Later rows can still be read,
   *     because Spark may reuse a shuffle of this operator's output for a higher {@code LIMIT}.
   */
  InputReader(List<DataType> fieldTypes, long limit) {
    this.fieldTypes = fieldTypes;
    this.limit = limit;
  }

  /**
   * Returns up to {@code maxRowCount} rows, or null if the source is exhausted or has thrown. The
   * call may invalidate earlier batches, unless their rows are a {@link RowList}.
   */
  abstract @Nullable InputBatch readBatch(int maxRowCount);

  /** Like {@link #readBatch}, but the rows are a {@link RowList}, so they stay valid. */
  @Nullable InputBatch readAndCopyBatch(int maxRowCount) {
    InputBatch batch = readBatch(maxRowCount);
    return batch == null ? null : new InputBatch(batch.rows().toRowList(), batch.fileBlock(), null);
  }

  /** Returns the buffered row at {@code index}. The next call overwrites the returned row. */
  abstract InternalRow getBufferedRow(int index);

  /** Returns a column of the {@code rowCount} buffered rows that start at {@code firstIndex}. */
  abstract ValueVector readBufferedColumn(int ordinal, DataType type, int firstIndex, int rowCount);

  /** Returns {@code row} itself, or else a conversion that the next call overwrites. */
  final UnsafeRow toUnsafeRow(InternalRow row) {
    if (row instanceof UnsafeRow unsafeRow) {
      return unsafeRow;
    }
    if (unsafeProjection == null) {
      List<Expression> fields =
          IntStream.range(0, fieldTypes.size())
              .mapToObj(ordinal ->
                  ExpressionFactory.createBoundReference(ordinal, fieldTypes.get(ordinal)))
              .toList();
      unsafeProjection = ProjectionFactory.createUnsafeProjection(fields, 0);
    }
    return (UnsafeRow) unsafeProjection.apply(row);
  }

  final boolean hasLimit() {
    return limit != ElementwiseExec.NO_LIMIT;
  }

  /** Returns {@code maxRowCount}, or fewer if the limit comes sooner after {@code startRow}. */
  final int clampToLimit(long startRow, int maxRowCount) {
    return startRow < limit ? (int) Math.min(maxRowCount, limit - startRow) : maxRowCount;
  }

  /** Throws the exception that the source threw, if any. */
  final void throwSourceError() {
    if (sourceError != null) {
      throw SparkErrors.rethrow(sourceError);
    }
  }

  /** A view of buffered rows, which is valid until the next batch is read. */
  final class RowRange implements InputRows {
    private final int firstIndex;
    private final int rowCount;

    RowRange(int firstIndex, int rowCount) {
      this.firstIndex = firstIndex;
      this.rowCount = rowCount;
    }

    @Override
    public int getRowCount() {
      return rowCount;
    }

    @Override
    public InternalRow getRow(int rowId) {
      return getBufferedRow(firstIndex + rowId);
    }

    @Override
    public ValueVector readColumn(int ordinal, DataType type) {
      return readBufferedColumn(ordinal, type, firstIndex, rowCount);
    }

    @Override
    public InputRows sliceRows(int startRow, int endRow) {
      return new RowRange(firstIndex + startRow, endRow - startRow);
    }

    @Override
    public RowList toRowList() {
      return copyLeadingRows(Long.MAX_VALUE);
    }

    /** Copies rows until their total size reaches {@code maxBytes}. */
    RowList copyLeadingRows(long maxBytes) {
      List<InternalRow> rows = new ArrayList<>(rowCount);
      for (long byteCount = 0; rows.size() < rowCount && byteCount < maxBytes; ) {
        UnsafeRow row = toUnsafeRow(getRow(rows.size())).copy();
        rows.add(row);
        byteCount += row.getSizeInBytes();
      }
      return new RowList(rows);
    }
  }
}
