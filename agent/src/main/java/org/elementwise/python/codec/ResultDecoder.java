package org.elementwise.python.codec;

import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.elementwise.python.protocol.ColumnEncoding;
import org.elementwise.python.protocol.MarshalFormat;
import org.elementwise.python.protocol.Response;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ProjectionFactory;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the results of one call site, which is one application of a UDF in a query. Every result
 * from Python passes through this class, and one that does not exactly match its declared type is
 * coerced by Spark's own code.
 */
public final class ResultDecoder {
  private final String udfName;
  private final DataType resultType;
  private @Nullable UnaryOperator<InternalRow> unsafeProjection;
  private boolean hasReadArrow;

  public ResultDecoder(UdfCallSite callSite) {
    this.udfName = callSite.udf().name();
    this.resultType = callSite.udf().resultType();
  }

  /**
   * Reads a column of results, in which each row has a value or an error.
   *
   * @param getElementPath returns a row's index in each enclosing array, for error messages
   * @throws MarshalFormat.TypeMismatchException if the results must be requested again in another
   *     {@link ColumnEncoding}, because a marshalled value needs coercion or a pickled list fails
   *     to load
   */
  public ValueVector readResults(Response response, IntFunction<List<Integer>> getElementPath) {
    int rowCount = response.readInt();
    int errorRangeCount = response.readInt();
    if (errorRangeCount == 0) {
      return readValues(rowCount, response);
    }
    ValueVector results = new ValueVector(resultType, rowCount);
    for (int i = 0; i < errorRangeCount; i++) {
      int startRow = response.readInt();
      int endRow = response.readInt();
      List<Integer> elementPath =
          endRow - startRow == 1 ? getElementPath.apply(startRow) : List.of();
      Exception error = UdfCallSite.createUdfException(udfName, response.readString(), elementPath);
      IntStream.range(startRow, endRow).forEach(rowId -> results.setError(rowId, error));
    }
    int[] successfulRows =
        SelectionVectors.selectMatching(rowCount, rowId -> results.getError(rowId) == null);
    results.scatterRows(successfulRows, readValues(successfulRows.length, response));
    return results;
  }

  /** Returns true once results have gone through PySpark's conversion to Arrow. */
  public boolean hasReadArrow() {
    return hasReadArrow;
  }

  private ValueVector readValues(int rowCount, Response response) {
    return switch (ColumnEncoding.values()[response.readInt()]) {
      case RAW -> throw new IllegalStateException("The RAW encoding is not valid for results");
      case MARSHAL -> MarshalResultDecoder.decodeList(resultType, response.readBuffer());
      case PICKLE -> coerceValues(rowCount, unpickleList(response.readBytes())::get);
      case PICKLE_PER_ROW ->
          coerceValues(rowCount, _ -> PickleCodec.unpickle(response.readBytes()));
      case ARROW -> decodeArrow(rowCount, response.readBytes());
    };
  }

  private static List<?> unpickleList(byte[] pickle) {
    try {
      return (List<?>) Objects.requireNonNull(PickleCodec.unpickle(pickle));
    } catch (RuntimeException e) {
      // The caller requests one pickle per row next, which isolates the row that caused this.
      throw new MarshalFormat.TypeMismatchException();
    }
  }

  private ValueVector coerceValues(int rowCount, IntFunction<@Nullable Object> getUnpickledValue) {
    ValueVector results = new ValueVector(resultType, rowCount);
    UnaryOperator<@Nullable Object> coercer = PickleCodec.createResultCoercer(resultType);
    for (int rowId = 0; rowId < rowCount; rowId++) {
      try {
        results.setValue(rowId, coercer.apply(getUnpickledValue.apply(rowId)));
      } catch (Exception e) {
        results.setError(rowId, e);
      }
    }
    return results;
  }

  private ValueVector decodeArrow(int rowCount, byte[] stream) {
    hasReadArrow = true;
    ValueVector results = new ValueVector(resultType, rowCount);
    int[] nextRowId = {0};
    ArrowIpcCodec.readStream(
        stream,
        row -> results.readValue(nextRowId[0]++, results.isPrimitive() ? row : copyToHeap(row), 0));
    return results;
  }

  /** Returns a deep copy of {@code row}, which points into Arrow's off-heap buffers. */
  private InternalRow copyToHeap(InternalRow row) {
    if (unsafeProjection == null) {
      unsafeProjection =
          ProjectionFactory.createUnsafeProjection(
              List.of(ExpressionFactory.createBoundReference(0, resultType)), 0);
    }
    return unsafeProjection.apply(row).copy();
  }
}
