package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.List;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.NumpyArray;
import org.elementwise.compiler.types.NumpyScalar;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyTuple;
import org.elementwise.compiler.types.PyVector;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} that build and read the vectors of {@code pyspark.ml.linalg}.
 * There are no intrinsics for NumPy arithmetic, because its order of summation depends on the
 * build.
 */
@SuppressWarnings("NonApiType") // ArrayList is a Python list, whereas List also includes tuples.
public final class VectorOps {
  private VectorOps() {}

  @Intrinsic({"pyspark.ml.linalg.Vectors.dense", "pyspark.ml.linalg.DenseVector"})
  public static PyVector createDense(ExecutionBudget budget, @Nullable Object values) {
    return PyVector.ofDense(toDoubles(budget, values));
  }

  @Intrinsic("pyspark.ml.linalg.Vectors.dense")
  public static PyVector createDenseFromElements(
      ExecutionBudget budget, double first, double second, @Nullable Object... others) {
    ArrayList<@Nullable Object> values = SequenceOps.buildList(first, second);
    SequenceOps.extend(values, new PyTuple(others));
    return createDense(budget, values);
  }

  @Intrinsic({"pyspark.ml.linalg.Vectors.sparse", "pyspark.ml.linalg.SparseVector"})
  public static PyVector createSparse(
      ExecutionBudget budget, long size, List<?> indices, @Nullable Object values) {
    return PyVector.ofSparse(
        Math.toIntExact(size),
        indices.stream().mapToInt(index -> Math.toIntExact(PyNumbers.toLong(index))).toArray(),
        toDoubles(budget, values));
  }

  @Intrinsic("Vector.toArray")
  public static NumpyArray toArray(PyVector vector) {
    return new NumpyArray(vector.size(), vector::getElement, /* isIntegral= */ false);
  }

  @Intrinsic("ndarray.tolist")
  public static ArrayList<@Nullable Object> toList(NumpyArray array) {
    ArrayList<@Nullable Object> list = new ArrayList<>();
    for (int index = 0; index < array.size(); index++) {
      double value = array.elements().applyAsDouble(index);
      SequenceOps.append(list, array.isIntegral() ? (Object) (long) value : (Object) value);
    }
    return list;
  }

  @Intrinsic("[]")
  public static NumpyScalar getItem(PyVector vector, long index) {
    return new NumpyScalar(vector.getElement(SequenceOps.normalizeIndex(index, vector.size())));
  }

  @Intrinsic("[]")
  public static NumpyScalar getItem(NumpyArray array, long index) {
    return new NumpyScalar(
        array.elements().applyAsDouble(SequenceOps.normalizeIndex(index, array.size())));
  }

  @Intrinsic("float")
  public static double toFloat(NumpyScalar scalar) {
    return scalar.value();
  }

  @Intrinsic("int")
  public static long truncate(NumpyScalar scalar) {
    return PyNumbers.truncateToLong(scalar.value());
  }

  private static double[] toDoubles(ExecutionBudget budget, @Nullable Object values) {
    if (values instanceof NumpyArray array) {
      budget.chargeCost((long) Double.BYTES * array.size());
      return array.streamElements().toArray();
    } else if (values instanceof List<?> items) {
      budget.chargeCost((long) Double.BYTES * items.size());
      return items.stream()
          .mapToDouble(item ->
              item instanceof NumpyScalar scalar ? scalar.value() : PyNumbers.toDouble(item))
          .toArray();
    }
    throw Fallback.getException();
  }
}
