package org.elementwise.compiler.types;

import java.util.function.IntToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * A one-dimensional NumPy array from a {@link PyVector}. It can be read, but has no arithmetic.
 *
 * @param elements returns the element at an index, so that no array is copied
 * @param isIntegral whether its dtype is int32 rather than float64
 */
public record NumpyArray(int size, IntToDoubleFunction elements, boolean isIntegral)
    implements PyObject {
  public DoubleStream streamElements() {
    return IntStream.range(0, size).mapToDouble(elements);
  }
}
