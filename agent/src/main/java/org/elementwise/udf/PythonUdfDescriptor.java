package org.elementwise.udf;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.api.python.PythonFunction;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A Python UDF, without its argument expressions. Unlike Spark's {@code PythonUDF} it has no {@code
 * resultId}, so descriptors from different call sites of one function are equal.
 *
 * @param function the pickled function and the environment that it runs in
 * @param evalType one of the constants of Spark's {@code PythonEvalType}
 * @param argumentNames for each argument, its keyword, or an empty string if it is positional
 * @param isTopLevel true if the UDF is outside any lambda, and Spark had planned to evaluate it
 *     with an operator of its own. It is then called for every input row, as by that operator.
 *     Otherwise it is called only where a {@code ScalaUDF} in its position would be, so not in an
 *     untaken branch.
 */
public record PythonUdfDescriptor(
    String name,
    PythonFunction function,
    int evalType,
    List<String> argumentNames,
    DataType resultType,
    boolean deterministic,
    boolean isTopLevel)
    implements Serializable {

  /** Spark's {@code SQL_ARROW_BATCHED_UDF}: a row-at-a-time UDF whose values are sent in Arrow. */
  public static final int ARROW_OPTIMIZED_EVAL_TYPE = 101;

  // From PythonEvalType. Spark has the Arrow constant only since 4.1.
  private static final int SQL_SCALAR_PANDAS_ITER_UDF = 204;
  private static final int SQL_SCALAR_ARROW_ITER_UDF = 251;

  /** Returns true if the function takes an iterator over batches. */
  public boolean isIterator() {
    return evalType == SQL_SCALAR_PANDAS_ITER_UDF || evalType == SQL_SCALAR_ARROW_ITER_UDF;
  }

  /** Hashes only the name, because hashing {@link #function} would read its whole pickle. */
  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PythonUdfDescriptor that
        && getEqualityKey().equals(that.getEqualityKey());
  }

  /** Lists {@link #function} last: its pickle can be a megabyte, so it is slow to compare. */
  private List<Object> getEqualityKey() {
    return Arrays.asList(
        name, evalType, argumentNames, resultType, deterministic, isTopLevel, function);
  }
}
