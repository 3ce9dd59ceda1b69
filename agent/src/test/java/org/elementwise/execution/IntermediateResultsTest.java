package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.TestValues.createArray;
import static org.elementwise.execution.TestValues.createIntVector;
import static org.elementwise.execution.TestValues.createString;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.Utils;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.Test;

class IntermediateResultsTest {
  private static final int SLOT = 3;
  private static final String ABSENT = "absent";

  private final IntermediateResults source = new IntermediateResults(4);
  private final ScopeBatch targetBatch = new ScopeBatch(4, Long.MAX_VALUE);
  private final IntermediateResults target = targetBatch.results;

  @Test
  void restoresLoggedValuesAtNewRows() {
    source.appendToLog(SLOT, new int[] {0, 1, 3}, createIntVector(10, 11, null));
    target.restoreRows(0, source.saveRowsFrom(1), 3);
    assertThat(readSlot(target)).containsExactly(11, ABSENT, null, ABSENT);
  }

  @Test
  void restoresEachRowOnlyOnce() {
    source.appendToLog(SLOT, new int[] {0, 1}, createIntVector(10, 11));
    IntermediateResults.Snapshot snapshot = source.saveRowsFrom(0);
    target.restoreRows(0, snapshot, 1);
    target.restoreRows(2, snapshot, 2);
    assertThat(readSlot(target)).containsExactly(10, ABSENT, ABSENT, 11);
  }

  @Test
  void savesErrorsButNotDeferralMarkers() {
    Exception error = new ArithmeticException();
    ValueVector values = createIntVector(10, 11, 12);
    values.setError(1, error);
    Deferral.markDeferred(values, 2);
    source.appendToLog(SLOT, new int[] {0, 1, 2}, values);
    target.restoreRows(0, source.saveRowsFrom(0), 4);
    assertThat(readSlot(target)).containsExactly(10, error, ABSENT, ABSENT);
  }

  @Test
  void truncateLogDropsLaterEntries() {
    source.appendToLog(SLOT, new int[] {0}, createIntVector(10));
    int logSize = source.getLogSize();
    source.appendToLog(SLOT, new int[] {1}, createIntVector(11));
    source.truncateLog(logSize);
    source.flushLog(_ -> true);
    assertThat(readSlot(source)).containsExactly(10, ABSENT, ABSENT, ABSENT);
  }

  @Test
  void removesDeferralMarkersOfSelectedRowsOnly() {
    PartialVector slotValues = source.getOrCreateSlot(SLOT, DataTypes.IntegerType);
    IntStream.range(0, 3).forEach(slotValues::markPresent);
    Deferral.markDeferred(slotValues.values, 1);
    Deferral.markDeferred(slotValues.values, 2);
    source.removeDeferredValues(new int[] {0, 1});
    assertThat(IntStream.range(0, 4).filter(slotValues::containsRow)).containsExactly(0, 2);
  }

  @Test
  void loopProgressRestoresSavedRangeAcrossChunks() {
    source.appendToLog(SLOT, new int[] {1, 2, 3}, createIntVector(11, 12, 13));
    LoopProgress progress = new LoopProgress();
    progress.saveElements(20, 3, source.saveRowsFrom(1));
    progress.restoreElements(19, 2, targetBatch, 0);
    assertThat(readSlot(target)).containsExactly(ABSENT, 11, ABSENT, ABSENT);
    progress.restoreElements(21, 2, targetBatch, 2);
    assertThat(readSlot(target)).containsExactly(ABSENT, 11, 12, 13);
  }

  @Test
  void inputBatchKeepsResultsThroughSerialization() {
    source.appendToLog(SLOT, new int[] {0, 1, 2}, createIntVector(10, 11, 12));
    PartialVector slotValues = source.getOrCreateSlot(SLOT, DataTypes.IntegerType);
    slotValues.markPresent(3);
    Deferral.markDeferred(slotValues.values, 3);
    List<InternalRow> rows = Collections.nCopies(4, new GenericInternalRow(0));
    InputBatch batch =
        new InputBatch(new RowList(rows), InputFileBlock.getCurrent(), source.saveRowsFrom(0));

    InputBatch copy = Utils.deserialize(Utils.serialize(batch.sliceRows(1, 4)));

    target.restoreRows(0, copy.savedResults(), copy.rows().getRowCount());
    assertThat(readSlot(target)).containsExactly(11, 12, ABSENT, ABSENT);
  }

  @Test
  void loopProgressKeepsResultsThroughSerialization() {
    source.appendToLog(SLOT, new int[] {0}, createIntVector(10));
    LoopProgress progress = new LoopProgress();
    progress.functionState = createArray(createString(2));
    progress.saveElements(5, 1, source.saveRowsFrom(0));

    LoopProgress copy = Utils.deserialize(Utils.serialize(progress));

    copy.restoreElements(4, 4, targetBatch, 0);
    assertThat(copy.functionState).isEqualTo(progress.functionState);
    assertThat(readSlot(target)).containsExactly(ABSENT, 10, ABSENT, ABSENT);
  }

  /** Returns the value or the error of each row, or {@link #ABSENT}. */
  private static List<Object> readSlot(IntermediateResults results) {
    PartialVector slotValues = results.findSlot(SLOT);
    List<Object> rows = new ArrayList<>();
    for (int rowId = 0; rowId < slotValues.values.getRowCount(); rowId++) {
      Throwable error = slotValues.values.getError(rowId);
      if (slotValues.containsRow(rowId)) {
        rows.add(error != null ? error : slotValues.values.getValue(rowId));
      } else {
        rows.add(ABSENT);
      }
    }
    return rows;
  }
}
