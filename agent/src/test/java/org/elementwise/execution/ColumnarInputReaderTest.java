package org.elementwise.execution;

import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.Test;

class ColumnarInputReaderTest {
  private final OnHeapColumnVector column = new OnHeapColumnVector(16, IntegerType);
  private int nextValue;

  @Test
  void splitsSourceBatchesAndSkipsEmptyOnes() {
    assertThat(readAllBatches(createReader(ElementwiseExec.NO_LIMIT, 3, 0, 2), 2))
        .containsExactly(List.of(0, 1), List.of(2), List.of(3, 4));
  }

  @Test
  void endsBatchButNotInputAtLimit() {
    assertThat(readAllBatches(createReader(1, 3), 10)).containsExactly(List.of(0), List.of(1, 2));
  }

  @Test
  void copiedRowsSurviveTheReuseOfTheSourceBatch() {
    InputReader reader = createReader(ElementwiseExec.NO_LIMIT, 2, 2);
    InputRows copiedRows = reader.readAndCopyBatch(10).rows().sliceRows(1, 2);
    assertThat(reader.readBatch(10).rows().getRow(1).getInt(0)).isEqualTo(3);
    assertThat(copiedRows.getRow(0).getInt(0)).isEqualTo(1);
  }

  @Test
  void holdsSourceError() {
    InputReader reader = createReader(ElementwiseExec.NO_LIMIT, 1, -1, 1);
    assertThat(readAllBatches(reader, 10)).containsExactly(List.of(0));
    assertThatThrownBy(reader::throwSourceError).isInstanceOf(IllegalArgumentException.class);
  }

  /** The source numbers its rows from 0, reuses one column, and throws for a negative size. */
  private InputReader createReader(long limit, Integer... batchSizes) {
    Iterator<ColumnarBatch> source = Stream.of(batchSizes).map(this::fillBatch).iterator();
    return new ColumnarInputReader(source, List.of(IntegerType), limit);
  }

  private ColumnarBatch fillBatch(int rowCount) {
    if (rowCount < 0) {
      throw new IllegalArgumentException("rowCount is negative");
    }
    IntStream.range(0, rowCount).forEach(rowId -> column.putInt(rowId, nextValue++));
    return new ColumnarBatch(new ColumnVector[] {column}, rowCount);
  }

  private static List<List<Object>> readAllBatches(InputReader reader, int maxRowCount) {
    List<List<Object>> batches = new ArrayList<>();
    for (InputBatch batch; (batch = reader.readBatch(maxRowCount)) != null; ) {
      ValueVector values = batch.rows().readColumn(0, IntegerType);
      batches.add(IntStream.range(0, values.getRowCount()).mapToObj(values::getValue).toList());
    }
    return batches;
  }
}
