package org.elementwise.execution;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.spark.sql.types.DataType;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * The values that were computed for the rows of one {@link ScopeBatch} and must not be computed
 * again if a row is deferred to a later batch (see {@link Deferral}). Examples are the results of
 * UDF calls and of {@code rand}.
 *
 * <p>Each expression stores its values in a numbered slot, assigned by {@link
 * ProgramEvaluator#getSlot}. Most batches defer no row, so result vectors are only appended to a
 * log, and are copied to their slots when rows are saved.
 */
final class IntermediateResults {
  private record LogEntry(int slot, int[] selection, ValueVector values) {}

  /** A view of a batch's slots from {@code firstRow} on. Each row can be restored once. */
  record Snapshot(Map<Integer, PartialVector> slots, int firstRow) implements Serializable {
    Snapshot skipRows(int rowCount) {
      return new Snapshot(slots, firstRow + rowCount);
    }
  }

  private final int rowCount;
  private final List<LogEntry> log = new ArrayList<>();
  private final Map<Integer, PartialVector> slots = new HashMap<>();

  IntermediateResults(int rowCount) {
    this.rowCount = rowCount;
  }

  @Nullable PartialVector findSlot(int slot) {
    return slots.get(slot);
  }

  PartialVector getOrCreateSlot(int slot, DataType type) {
    return slots.computeIfAbsent(slot, _ -> new PartialVector(type, rowCount));
  }

  void appendToLog(int slot, int[] selection, ValueVector values) {
    log.add(new LogEntry(slot, selection, values));
  }

  int getLogSize() {
    return log.size();
  }

  /**
   * Drops the log entries from {@code logSize} on. Called when an expression has a result for all
   * its rows, because the logged values of its operands are then no longer needed.
   */
  void truncateLog(int logSize) {
    log.subList(logSize, log.size()).clear();
  }

  /**
   * Empties the log, and copies the values of the rows that match {@code shouldKeepRow} to their
   * slots.
   */
  void flushLog(IntPredicate shouldKeepRow) {
    for (LogEntry entry : log) {
      PartialVector slotValues = getOrCreateSlot(entry.slot(), entry.values().getDataType());
      for (int index = 0; index < entry.selection().length; index++) {
        int rowId = entry.selection()[index];
        if (shouldKeepRow.test(rowId) && !Deferral.isDeferred(entry.values(), index)) {
          slotValues.putRow(rowId, entry.values(), index);
        }
      }
    }
    log.clear();
  }

  /**
   * For each row in {@code selection}, removes the slot values that are only placeholders (see
   * {@link Deferral#isDeferred}), so that the next evaluation computes them.
   */
  void removeDeferredValues(int[] selection) {
    for (PartialVector slotValues : slots.values()) {
      for (int rowId : selection) {
        if (Deferral.isDeferred(slotValues.values, rowId)) {
          slotValues.removeRow(rowId);
        }
      }
    }
  }

  /**
   * Returns the results of the rows from {@code firstRow} on, and discards the logged results of
   * earlier rows. Call it after evaluation, and with ascending values of {@code firstRow}.
   */
  Snapshot saveRowsFrom(int firstRow) {
    flushLog(rowId -> rowId >= firstRow);
    return new Snapshot(slots, firstRow);
  }

  /**
   * Moves the first {@code restoredRowCount} rows of {@code snapshot} to the rows from {@code
   * startRow} on.
   */
  void restoreRows(int startRow, Snapshot snapshot, int restoredRowCount) {
    snapshot
        .slots()
        .forEach((slot, savedValues) -> {
          PartialVector restoredValues = getOrCreateSlot(slot, savedValues.values.getDataType());
          for (int offset = 0; offset < restoredRowCount; offset++) {
            int savedRow = snapshot.firstRow() + offset;
            if (savedValues.containsRow(savedRow)
                && !Deferral.isDeferred(savedValues.values, savedRow)) {
              restoredValues.putRow(startRow + offset, savedValues.values, savedRow);
            }
            savedValues.removeRow(savedRow);
          }
        });
  }
}
