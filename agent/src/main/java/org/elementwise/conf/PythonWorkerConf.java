package org.elementwise.conf;

import java.io.Serializable;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.execution.python.ArrowPythonRunner;
import org.apache.spark.sql.execution.python.ExtractPythonUDFs$;
import org.apache.spark.sql.internal.SQLConf;
import org.elementwise.shims.ScalaConverters;
import org.elementwise.shims.SparkSessionUtils;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of the session settings that affect how Python UDFs run. It is taken on the driver and
 * serialized to the tasks.
 *
 * @param runnerConf the settings that Spark sends to a worker that runs Arrow-based UDFs
 * @param batchSize the maximum number of elements in a batch
 * @param maxBatchBytes the maximum size of a batch for an Arrow-based UDF
 * @param maxRetainedBytes the size of intermediate results at which {@code ElementwiseExec} ends a
 *     batch early, and leaves its remaining rows for a later one
 * @param timeZone the ID of the session's time zone
 * @param convertsThroughPandas whether Arrow-optimized UDFs convert their values through pandas
 * @param picklesUserDefinedTypes whether an Arrow-optimized UDF runs as a pickled UDF if an
 *     argument or its result contains a user-defined type
 * @param binaryAsBytes whether a binary value is {@code bytes} in Python, not {@code bytearray}
 * @param largeArrowTypes whether Arrow's string and binary vectors have 64-bit offsets
 * @param concurrencyLevel the number of threads for an Arrow-optimized UDF, or 0 if it is not set
 * @param profiler the UDF profiler, "perf" or "memory", or "" if profiling is off
 * @param compilationEnabled whether simple UDFs are compiled to JVM code. It is false while
 *     profiling, because Python's profilers cannot measure compiled UDFs.
 * @param failOnCompilerError whether a bug in the UDF compiler fails the task, for tests
 * @param jobArtifactUuid the ID that isolates the files and workers of a Spark Connect session
 * @param loggingSessionUuid the ID of the session that collects the workers' logs, or null if
 *     worker logging is off
 */
public record PythonWorkerConf(
    Map<String, String> runnerConf,
    int batchSize,
    long maxBatchBytes,
    long maxRetainedBytes,
    String timeZone,
    boolean convertsThroughPandas,
    boolean picklesUserDefinedTypes,
    boolean binaryAsBytes,
    boolean largeArrowTypes,
    int concurrencyLevel,
    String profiler,
    boolean compilationEnabled,
    boolean failOnCompilerError,
    @Nullable String jobArtifactUuid,
    @Nullable String loggingSessionUuid)
    implements Serializable {

  /** The upper bound of {@link #batchSize}, also if {@code maxRecordsPerBatch} sets no limit. */
  public static final int MAX_BATCH_SIZE = 1 << 20;

  // Settings that Spark 4.0 added.
  private static final String MAX_BYTES_PER_BATCH = "spark.sql.execution.arrow.maxBytesPerBatch";
  private static final String CONCURRENCY_LEVEL =
      "spark.sql.execution.pythonUDF.arrow.concurrency.level";
  private static final String PROFILER = "spark.sql.pyspark.udf.profiler";

  // Settings that Spark 4.1 added.
  private static final String LEGACY_PANDAS_CONVERSION =
      "spark.sql.legacy.execution.pythonUDF.pandas.conversion.enabled";
  private static final String FALLBACK_ON_UDT =
      "spark.sql.execution.pythonUDF.arrow.legacy.fallbackOnUDT";
  private static final String BINARY_AS_BYTES = "spark.sql.execution.pyspark.binaryAsBytes";
  private static final String WORKER_LOGGING = "spark.sql.pyspark.worker.logging.enabled";

  /**
   * Spark 4.0 always falls back from Arrow to pickling for a user-defined type, and 3.5 never does.
   * Neither has {@link #FALLBACK_ON_UDT}, so this tests for {@code containsUDT}, the private method
   * with which Spark 4.0 decides to fall back.
   */
  private static final boolean ALWAYS_FALLS_BACK_ON_UDT =
      Stream.of(ExtractPythonUDFs$.class.getDeclaredMethods())
          .anyMatch(method -> method.getName().equals("containsUDT"));

  public static PythonWorkerConf fromActiveSession() {
    SQLConf sqlConf = SQLConf.get();
    String profiler = ElementwiseConf.getStringOrEmpty(PROFILER).toLowerCase(Locale.ROOT);
    return new PythonWorkerConf(
        ScalaConverters.toJavaStringMap(ArrowPythonRunner.getPythonRunnerConfMap(sqlConf)),
        readBatchSize(sqlConf),
        readMaxBatchBytes(sqlConf),
        ElementwiseConf.getMaxRetainedBytes(),
        sqlConf.sessionLocalTimeZone(),
        ElementwiseConf.getBooleanOrElse(LEGACY_PANDAS_CONVERSION, true),
        ElementwiseConf.getBooleanOrElse(FALLBACK_ON_UDT, ALWAYS_FALLS_BACK_ON_UDT),
        ElementwiseConf.getBooleanOrElse(BINARY_AS_BYTES, false),
        sqlConf.arrowUseLargeVarTypes(),
        readConcurrencyLevel(),
        profiler,
        ElementwiseConf.isCompilationEnabled() && profiler.isEmpty(),
        ElementwiseConf.shouldFailOnCompilerError(),
        SparkSessionUtils.getJobArtifactUuid().orElse(null),
        ElementwiseConf.hasValue(WORKER_LOGGING, "true")
            ? SparkSessionUtils.getSessionUuid().orElse(null)
            : null);
  }

  private static int readBatchSize(SQLConf sqlConf) {
    int maxRecords = sqlConf.arrowMaxRecordsPerBatch();
    return maxRecords > 0 ? Math.min(maxRecords, MAX_BATCH_SIZE) : MAX_BATCH_SIZE;
  }

  private static long readMaxBatchBytes(SQLConf sqlConf) {
    return ElementwiseConf.isDefinedBySpark(MAX_BYTES_PER_BATCH)
        ? JavaUtils.byteStringAsBytes(sqlConf.getConfString(MAX_BYTES_PER_BATCH))
        : Long.MAX_VALUE;
  }

  private static int readConcurrencyLevel() {
    if (!ElementwiseConf.isDefinedBySpark(CONCURRENCY_LEVEL)) {
      return 0;
    }
    String value = ElementwiseConf.getStringOrEmpty(CONCURRENCY_LEVEL);
    return value.isEmpty() ? 0 : Integer.parseInt(value);
  }
}
