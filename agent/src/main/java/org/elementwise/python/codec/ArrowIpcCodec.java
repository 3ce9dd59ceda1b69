package org.elementwise.python.codec;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.util.ArrowUtils;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.shims.ReflectiveMember;
import org.elementwise.util.DataTypeUtils;

/** Writes and reads one-column Arrow IPC streams, with Spark's own Arrow writer and reader. */
public final class ArrowIpcCodec {
  private ArrowIpcCodec() {}

  /**
   * Returns a stream with one batch of {@code rowCount} rows, each with one field of {@code type}.
   */
  public static byte[] writeStream(
      DataType type, int rowCount, IntFunction<InternalRow> getRow, PythonWorkerConf conf) {
    Schema schema =
        ReflectiveMember.TO_ARROW_SCHEMA.invokeStatic(
            Schema.class,
            DataTypeUtils.createStructType(List.of(type)),
            conf.timeZone(),
            /* errorOnDuplicatedFieldNames */ true,
            conf.largeArrowTypes(),
            false);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (BufferAllocator allocator = createAllocator();
        VectorSchemaRoot root = VectorSchemaRoot.create(schema, allocator);
        ArrowStreamWriter stream = new ArrowStreamWriter(root, null, bytes)) {
      ArrowWriter writer = ArrowWriter.create(root);
      for (int rowId = 0; rowId < rowCount; rowId++) {
        writer.write(getRow.apply(rowId));
      }
      writer.finish();
      stream.writeBatch();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /**
   * Passes each row of the stream in {@code bytes} to {@code action}. A row is valid only during
   * that call.
   */
  public static void readStream(byte[] bytes, Consumer<InternalRow> action) {
    try (BufferAllocator allocator = createAllocator();
        ArrowStreamReader stream =
            new ArrowStreamReader(new ByteArrayInputStream(bytes), allocator)) {
      while (stream.loadNextBatch()) {
        VectorSchemaRoot root = stream.getVectorSchemaRoot();
        ColumnVector[] columns = {new ArrowColumnVector(root.getVector(0))};
        new ColumnarBatch(columns, root.getRowCount()).rowIterator().forEachRemaining(action);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static BufferAllocator createAllocator() {
    return ArrowUtils.rootAllocator().newChildAllocator("elementwise", 0, Long.MAX_VALUE);
  }
}
