package org.elementwise.execution;

import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.elementwise.program.BatchProgram;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.vector.PhysicalType;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Reads columnar input, as from Parquet, without converting it to rows. Each {@link InputBatch} is
 * a view of a {@link ColumnarBatch}, whose memory the source reuses for the next.
 */
final class ColumnarInputReader extends InputReader {
  private final Iterator<ColumnarBatch> source;

  private ColumnarBatch sourceBatch = new ColumnarBatch(new ColumnVector[0], 0);

  /** The first row of {@link #sourceBatch} that has not been returned yet. */
  private int nextIndex;

  /** The row count of {@link #sourceBatch}, which the source may reset once it is exhausted. */
  private int endIndex;

  ColumnarInputReader(Iterator<ColumnarBatch> source, List<DataType> fieldTypes, long limit) {
    super(fieldTypes, limit);
    this.source = source;
  }

  /**
   * Returns true if {@code program} can read columnar input. It cannot if:
   *
   * <ul>
   *   <li>A UDF depends on batch boundaries, and so needs batches that span several {@link
   *       ColumnarBatch}es.
   *   <li>A call reads a variable-length column, whose decoded size in a batch would be unbounded.
   *   <li>An output expression computes with a nested value. {@code ColumnarArray.get}, which
   *       Spark's interpreted functions use, does not check for null elements.
   * </ul>
   */
  static boolean supportsProgram(BatchProgram program) {
    return program.callSites().stream().noneMatch(UdfCallSite::dependsOnBatch)
        && program.inputFields().stream()
            .allMatch(field -> PhysicalType.of(field.type()) != PhysicalType.OBJECT)
        && Stream.concat(program.outputPredicates().stream(), program.outputColumns().stream())
            .filter(expression -> !(expression instanceof BoundReference))
            .noneMatch(expression ->
                ExpressionUtils.anyMatch(expression, ColumnarInputReader::isNestedField));
  }

  private static boolean isNestedField(Expression node) {
    return node instanceof BoundReference field
        && (field.dataType() instanceof UserDefinedType
            || !DataTypeUtils.getChildTypes(field.dataType()).isEmpty());
  }

  @Override
  @Nullable InputBatch readBatch(int maxRowCount) {
    while (nextIndex == endIndex) {
      if (!readSourceBatch()) {
        return null;
      }
    }

    int rowCount = Math.min(endIndex - nextIndex, clampToLimit(readRowCount, maxRowCount));
    InputRows rows = new RowRange(nextIndex, rowCount);
    nextIndex += rowCount;
    readRowCount += rowCount;
    return new InputBatch(rows, sourceBlock, null);
  }

  /** The copy also ends at {@link MemoryLimits#MAX_INPUT_BATCH_BYTES}. */
  @Override
  @Nullable InputBatch readAndCopyBatch(int maxRowCount) {
    InputBatch batch = readBatch(maxRowCount);
    if (batch == null) {
      return null;
    }
    RowList copiedRows =
        ((RowRange) batch.rows()).copyLeadingRows(MemoryLimits.MAX_INPUT_BATCH_BYTES);
    int unreadCount = batch.rows().getRowCount() - copiedRows.getRowCount();
    nextIndex -= unreadCount;
    readRowCount -= unreadCount;
    return new InputBatch(copiedRows, batch.fileBlock(), null);
  }

  @Override
  InternalRow getBufferedRow(int index) {
    return sourceBatch.getRow(index);
  }

  @Override
  ValueVector readBufferedColumn(int ordinal, DataType type, int firstIndex, int rowCount) {
    ValueVector values = new ValueVector(type, rowCount);
    values.readElements(
        0, new ColumnarArray(sourceBatch.column(ordinal), firstIndex, rowCount), 0, rowCount);
    return values;
  }

  /** Returns false if {@link #source} is exhausted or has thrown. */
  private boolean readSourceBatch() {
    sourceBlock.makeCurrent();
    try {
      if (sourceError == null && source.hasNext()) {
        sourceBatch = source.next();
        nextIndex = 0;
        endIndex = sourceBatch.numRows();
        sourceBlock = InputFileBlock.getCurrent();
        return true;
      }
    } catch (Exception error) {
      sourceError = error;
    }
    return false;
  }
}
