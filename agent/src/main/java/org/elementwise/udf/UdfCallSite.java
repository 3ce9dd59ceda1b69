package org.elementwise.udf;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.UserDefinedType;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.shims.SparkErrors;
import org.elementwise.shims.python.PythonRunnerShim;
import org.elementwise.util.DataTypeUtils;

/**
 * One call expression of a Python UDF in a query, with its argument types.
 *
 * <p>{@code PythonWorkerClient} and {@code TaskWorkerRegistry} look call sites up by identity, so
 * two equal instances have separate state, such as the iterator of a UDF that takes an iterator of
 * batches.
 *
 * @param resultId the {@code resultId} of Spark's {@code PythonUDF}, under which the UDF profiler
 *     reports this call site
 */
public record UdfCallSite(
    PythonUdfDescriptor udf,
    long resultId,
    List<DataType> argumentTypes,
    ConversionMode conversionMode)
    implements Serializable {

  /**
   * Which of Spark's rules convert a UDF's arguments to Python and coerce its results. The agent's
   * code in the Python worker receives these constants by name.
   */
  public enum ConversionMode {
    /** A row-at-a-time UDF whose values Spark pickles. */
    PICKLED,

    /** A row-at-a-time UDF whose values Spark converts directly to and from Arrow. */
    ARROW_OPTIMIZED,

    /**
     * A row-at-a-time UDF whose Arrow batches Spark converts through pandas: always before Spark
     * 4.1, and since then under {@code
     * spark.sql.legacy.execution.pythonUDF.pandas.conversion.enabled}.
     */
    ARROW_LEGACY_PANDAS,

    /** A pandas UDF or Arrow UDF, which takes and returns whole batches. */
    VECTORIZED
  }

  /** Returns a call site with the conversion mode that Spark would use under {@code conf}. */
  public static UdfCallSite of(
      PythonUdfDescriptor udf, long resultId, List<DataType> argumentTypes, PythonWorkerConf conf) {
    return new UdfCallSite(
        udf, resultId, argumentTypes, selectConversionMode(udf, argumentTypes, conf));
  }

  private static ConversionMode selectConversionMode(
      PythonUdfDescriptor udf, List<DataType> argumentTypes, PythonWorkerConf conf) {
    if (udf.evalType() != PythonUdfDescriptor.ARROW_OPTIMIZED_EVAL_TYPE) {
      return udf.evalType() == PythonRunnerShim.PICKLED_EVAL_TYPE
          ? ConversionMode.PICKLED
          : ConversionMode.VECTORIZED;
    }
    boolean hasUserDefinedType =
        Stream.concat(argumentTypes.stream(), Stream.of(udf.resultType()))
            .anyMatch(type -> DataTypeUtils.containsType(type, UserDefinedType.class));
    if (hasUserDefinedType && conf.picklesUserDefinedTypes()) {
      return ConversionMode.PICKLED;
    }
    return conf.convertsThroughPandas()
        ? ConversionMode.ARROW_LEGACY_PANDAS
        : ConversionMode.ARROW_OPTIMIZED;
  }

  /**
   * Returns true if a row's arguments or result can depend on the other rows of its batch. For
   * example, pandas converts all integers of a batch to floats if one of them is null.
   */
  public boolean dependsOnBatch() {
    return conversionMode == ConversionMode.VECTORIZED
        || conversionMode == ConversionMode.ARROW_LEGACY_PANDAS;
  }

  /**
   * Returns true if a result whose Python type corresponds exactly to the declared type may be sent
   * to the JVM as is, in Python's {@code marshal} format, without Spark's conversion. That excludes
   * maps in {@link ConversionMode#PICKLED} mode, whose entry order in Spark is determined by the
   * JVM's unpickler.
   */
  public boolean canMarshalResults() {
    DataType resultType = udf.resultType();
    return DataTypeUtils.isRawEncodable(resultType)
        && !(conversionMode == ConversionMode.PICKLED
            && DataTypeUtils.containsType(resultType, MapType.class));
  }

  /** Returns the distinct UDF names of {@code callSites}, joined with {@code separator}. */
  public static String joinUdfNames(List<UdfCallSite> callSites, String separator) {
    return callSites.stream()
        .map(callSite -> callSite.udf().name())
        .distinct()
        .collect(Collectors.joining(separator));
  }

  /**
   * Returns the {@code PythonException} for a call that raised. It identifies the element by index
   * and never by value, so that the agent writes no user data to a log.
   *
   * @param elementPath the element's index in each enclosing array, outermost first; empty if the
   *     error belongs to no single element
   */
  public static Exception createUdfException(
      String udfNames, String traceback, List<Integer> elementPath) {
    String subscripts =
        elementPath.stream().map(index -> "[" + index + "]").collect(Collectors.joining());
    return SparkErrors.createPythonException(
        traceback
            + "Raised by the Python UDF "
            + udfNames
            + (subscripts.isEmpty() ? "" : " at element " + subscripts)
            + ".\n");
  }
}
