package org.elementwise.python.codec;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.python.protocol.ColumnEncoding;
import org.elementwise.python.protocol.Request;
import org.elementwise.udf.UdfCallSite.ConversionMode;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;
import org.elementwise.vector.VectorBackedRow;
import org.jspecify.annotations.Nullable;

/**
 * Writes a column of UDF arguments to a request, in the fastest encoding that gives the UDF the
 * same values as Spark's own conversion would.
 */
public final class ArgumentEncoder {
  /** Run-length encoding is used if it halves the number of values, or saves this many bytes. */
  private static final long MIN_SAVED_BYTES = 1 << 20;

  private ArgumentEncoder() {}

  /**
   * Appends {@code column} to {@code request}.
   *
   * @param declaredType the argument's type in an Arrow schema. The column's own type may be more
   *     nullable.
   * @param isTopLevel whether the UDF is outside any lambda
   */
  public static void writeColumn(
      ValueVector column,
      DataType declaredType,
      ConversionMode mode,
      boolean isTopLevel,
      PythonWorkerConf conf,
      Request request) {
    ValueVector values =
        mode == ConversionMode.VECTORIZED ? column : writeRunStarts(column, request);
    writeValues(values, declaredType, mode, isTopLevel, conf, request);
  }

  /**
   * Run-length encodes consecutive rows that hold the same object, as they do when a lambda
   * references a column, whose value is repeated for each array element. Appends the index of the
   * first row of each run, and returns one value per run. If that would save too little, appends an
   * empty list and returns {@code column}.
   */
  public static ValueVector writeRunStarts(ValueVector column, Request request) {
    int rowCount = column.getRowCount();
    long savedBytes = 0;
    int runCount = rowCount;
    for (int rowId = 1; rowId < rowCount && !column.isPrimitive(); rowId++) {
      if (column.repeatsPreviousObject(rowId)) {
        if (savedBytes < MIN_SAVED_BYTES) {
          savedBytes += ValueSizeEstimator.estimateSerializedBytes(column.getObject(rowId));
        }
        runCount--;
      }
    }
    boolean usesRuns =
        runCount < rowCount && (runCount <= rowCount / 2 || savedBytes >= MIN_SAVED_BYTES);
    int[] runStarts =
        usesRuns
            ? SelectionVectors.selectMatching(
                rowCount, rowId -> !column.repeatsPreviousObject(rowId))
            : new int[0];
    request.writeInts(runStarts);
    return usesRuns ? column.gatherRows(runStarts) : column;
  }

  private static void writeValues(
      ValueVector column,
      DataType declaredType,
      ConversionMode mode,
      boolean isTopLevel,
      PythonWorkerConf conf,
      Request request) {
    int initialSize = request.getSizeInBytes();
    boolean isRawAllowed = isRawEncodingAllowed(column, mode);
    if (isRawAllowed
        && RawColumnEncoder.of(mode)
            .tryWriteColumn(column, request.writeInt(ColumnEncoding.RAW.ordinal()))) {
      return;
    }
    request.truncateToSize(initialSize);
    // A type that satisfies hasPythonSemantics has no dates or timestamps, so RawColumnEncoder
    // rejects its values only for invalid UTF-8. Pickling substitutes replacement characters for
    // invalid bytes, so the UDF receives the same string as a JVM UDF would. Outside a lambda,
    // Spark's own conversion from Arrow must raise instead.
    boolean hasInvalidUtf8 = isRawAllowed && DataTypeUtils.hasPythonSemantics(column.getDataType());
    if ((hasInvalidUtf8 && !isTopLevel) || mode == ConversionMode.PICKLED) {
      request.writeInt(ColumnEncoding.PICKLE.ordinal()).writeBytes(encodePickle(column, conf));
    } else {
      request
          .writeInt(ColumnEncoding.ARROW.ordinal())
          .writeBytes(encodeArrow(column, declaredType, conf));
    }
  }

  /**
   * Returns true if the flat buffers of {@link RawColumnEncoder} give the UDF the same values as
   * Spark's conversion for {@code mode} does.
   */
  private static boolean isRawEncodingAllowed(ValueVector column, ConversionMode mode) {
    return switch (mode) {
      case PICKLED, ARROW_OPTIMIZED -> DataTypeUtils.isRawEncodable(column.getDataType());
      case ARROW_LEGACY_PANDAS ->
          DataTypeUtils.isScalarWithPythonSemantics(column.getDataType())
              && PandasConversionRules.preservesArguments(column);
      case VECTORIZED -> false;
    };
  }

  private static byte[] encodePickle(ValueVector column, PythonWorkerConf conf) {
    List<@Nullable Object> values = new ArrayList<>();
    for (int rowId = 0; rowId < column.getRowCount(); rowId++) {
      values.add(
          PickleCodec.toPython(column.getValue(rowId), column.getDataType(), conf.binaryAsBytes()));
    }
    return PickleCodec.pickle(values);
  }

  private static byte[] encodeArrow(
      ValueVector column, DataType declaredType, PythonWorkerConf conf) {
    VectorBackedRow row = new VectorBackedRow(1);
    row.setVector(0, column);
    IntFunction<InternalRow> getRow =
        rowId -> {
          row.setRowId(0, rowId);
          return row;
        };
    return ArrowIpcCodec.writeStream(declaredType, column.getRowCount(), getRow, conf);
  }
}
