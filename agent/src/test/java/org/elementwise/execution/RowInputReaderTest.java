package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.elementwise.execution.TestValues.createString;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RowInputReaderTest {
  private static final List<DataType> FIELD_TYPES = List.of(DataTypes.StringType);

  @AfterEach
  void unsetFileBlock() {
    InputFileBlockHolder.unset();
  }

  @Test
  void copiesRowsThatSourceReuses() {
    InternalRow reusedRow = new GenericInternalRow(1);
    Iterator<InternalRow> source =
        Stream.of(1, 2, 3)
            .map(length -> {
              reusedRow.update(0, createString(length));
              return reusedRow;
            })
            .iterator();
    assertThat(
            new RowInputReader(source, FIELD_TYPES, Long.MAX_VALUE, false)
                .readBatch(10)
                .rows()
                .toRowList()
                .rows())
        .map(row -> row.getString(0))
        .containsExactly("x", "xx", "xxx");
  }

  @Test
  void endsBatchButNotInputAtLimit() {
    RowInputReader reader =
        new RowInputReader(Collections.nCopies(10, createRow(1)).iterator(), FIELD_TYPES, 5, false);
    assertThat(readBatchSizes(reader, 4)).containsExactly(4, 1, 4, 1);
  }

  @Test
  void endsBatchAtByteLimit() {
    InternalRow row = createRow((int) MemoryLimits.MAX_INPUT_BATCH_BYTES / 2);
    RowInputReader reader =
        new RowInputReader(
            Collections.nCopies(3, row).iterator(), FIELD_TYPES, Long.MAX_VALUE, false);
    assertThat(readBatchSizes(reader, 100)).containsExactly(2, 1);
  }

  @Test
  void endsBatchWhenFileBlockChanges() {
    Iterator<InternalRow> source =
        Stream.of("a", "a", "b")
            .map(path -> {
              InputFileBlockHolder.set(path, 0, 10);
              return createRow(1);
            })
            .iterator();
    RowInputReader reader = new RowInputReader(source, FIELD_TYPES, Long.MAX_VALUE, false);
    InputBatch firstBatch = reader.readBatch(10);
    firstBatch.fileBlock().makeCurrent();
    assertThat(firstBatch.rows().getRowCount()).isEqualTo(2);
    assertThat(InputFileBlockHolder.getInputFilePath()).hasToString("a");
    assertThat(reader.readBatch(10).fileBlock().path()).hasToString("b");
  }

  @Test
  void holdsSourceErrorUntilEarlierRowsAreRead() {
    Iterator<InternalRow> source =
        Stream.of(1, 1, 0, 1).map(divisor -> createRow(1 / divisor)).iterator();
    RowInputReader reader = new RowInputReader(source, FIELD_TYPES, Long.MAX_VALUE, false);
    assertThat(readBatchSizes(reader, 10)).containsExactly(2);
    assertThatThrownBy(reader::throwSourceError).isInstanceOf(ArithmeticException.class);
  }

  private static InternalRow createRow(int byteCount) {
    return new GenericInternalRow(new Object[] {createString(byteCount)});
  }

  private static List<Integer> readBatchSizes(RowInputReader reader, int maxRowCount) {
    List<Integer> batchSizes = new ArrayList<>();
    for (InputBatch batch; (batch = reader.readBatch(maxRowCount)) != null; ) {
      batchSizes.add(batch.rows().getRowCount());
    }
    return batchSizes;
  }
}
