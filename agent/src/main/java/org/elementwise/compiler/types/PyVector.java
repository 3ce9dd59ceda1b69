package org.elementwise.compiler.types;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A {@code DenseVector} or {@code SparseVector} of {@code pyspark.ml.linalg}. The arrays must not
 * be modified.
 *
 * @param indices the ascending indexes of {@code values}, or null for a dense vector
 */
public record PyVector(int size, int @Nullable [] indices, double[] values) implements PyObject {
  public static PyVector ofDense(double[] values) {
    return new PyVector(values.length, null, values);
  }

  /** {@linkplain Fallback Falls back} to Python unless the indices are ascending and in range. */
  public static PyVector ofSparse(int size, int[] indices, double[] values) {
    Fallback.require(indices.length == values.length && size >= 0);
    for (int index = 0; index < indices.length; index++) {
      Fallback.require(
          indices[index] > (index == 0 ? -1 : indices[index - 1]) && indices[index] < size);
    }
    return new PyVector(size, indices, values);
  }

  /** {@code index} must be in [0, size). */
  public double getElement(int index) {
    int valueIndex = indices == null ? index : Arrays.binarySearch(indices, index);
    return valueIndex < 0 ? 0 : values[valueIndex];
  }

  @Override
  public Object getAttribute(String name) {
    if (name.equals("indices") && indices != null) {
      return new NumpyArray(indices.length, index -> indices[index], /* isIntegral= */ true);
    }
    Fallback.require(name.equals("size") || name.equals("values"));
    return name.equals("size")
        ? (Object) (long) size
        : new NumpyArray(values.length, index -> values[index], /* isIntegral= */ false);
  }
}
