package org.elementwise.python.codec;

import java.util.stream.LongStream;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.vector.ValueVector;

/**
 * Tests whether a batch of scalars is unchanged by the conversion through a pandas Series that
 * {@link UdfCallSite.ConversionMode#ARROW_LEGACY_PANDAS} applies. If so, that conversion can be
 * skipped. In the Python worker, {@code pandas_preserves_results} applies the same test to a UDF's
 * results.
 */
public final class PandasConversionRules {
  /** A double represents every integer of a smaller magnitude exactly. */
  private static final long EXACT_INTEGER_LIMIT = 1L << 53;

  private PandasConversionRules() {}

  /** Returns true if {@code arguments} has no null, which would turn its integers into floats. */
  public static boolean preservesArguments(ValueVector arguments) {
    return arguments.findNullRows().length == 0;
  }

  /**
   * Returns true if {@code results} has no NaN, which would become null, and no integer that a
   * conversion to float could round.
   */
  public static boolean preservesResults(ValueVector results) {
    LongStream bits = LongStream.of(results.getBitsArray());
    return DataTypeUtils.isFloatingPoint(results.getDataType())
        ? bits.mapToDouble(Double::longBitsToDouble).noneMatch(Double::isNaN)
        : bits.allMatch(value -> -EXACT_INTEGER_LIMIT < value && value < EXACT_INTEGER_LIMIT);
  }
}
