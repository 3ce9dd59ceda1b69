package org.elementwise.execution;

import java.util.Arrays;
import java.util.Locale;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.elementwise.program.BatchExpression;
import org.elementwise.program.BatchExpression.CommonSubexpression;
import org.elementwise.program.BatchExpression.Loop;
import org.elementwise.program.BatchExpression.Transform;
import org.elementwise.program.BatchExpression.Variable;
import org.elementwise.shims.SparkErrors;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueVector;

/**
 * The limits on the result of one higher-order function for one row. Spark could not store a larger
 * row.
 */
final class ResultSizeLimits {
  static final long MAX_BYTES = Integer.MAX_VALUE;
  private static final long MAX_ELEMENTS = 250_000_000;

  private ResultSizeLimits() {}

  static Exception createByteLimitError(Loop loop) {
    return SparkErrors.createPythonException(
        "The results of " + getUdfNames(loop) + " for one row exceed the limit of 2 GB");
  }

  /**
   * Sets an error as the result of each collection whose result would have more than {@link
   * #MAX_ELEMENTS} elements, before any UDF is called. For directly nested transforms over arrays
   * that do not depend on the element, as in a Cartesian product, the count is the product of the
   * array sizes.
   */
  static void checkElementCounts(ProgramEvaluator evaluator, Transform transform, LoopState state) {
    if (!(transform.body() instanceof Transform)
        && state.collections.getTotalSize() <= MAX_ELEMENTS) {
      return;
    }
    ScopeBatch batch = state.outerBatch;
    double[] elementCounts = new double[state.collections.getCollectionCount()];
    Arrays.setAll(elementCounts, state.collections::getSize);
    Transform outerTransform = transform;
    while (storesValues(outerTransform)
        && outerTransform.body() instanceof Transform innerTransform
        && storesValues(innerTransform)) {
      BatchExpression innerArray = innerTransform.loop().collections().get(0);
      if (!(innerArray instanceof Variable variable && variable.depth() <= batch.depth)
          && !(innerArray instanceof CommonSubexpression subexpression
              && subexpression.depth() <= batch.depth)) {
        break;
      }
      int[] nonEmptyCollections =
          SelectionVectors.selectMatching(
              elementCounts.length, collectionIndex -> elementCounts[collectionIndex] > 0);
      ValueVector arrays =
          evaluator.evaluate(
              innerArray,
              batch,
              SelectionVectors.narrowSelection(state.outerRows, nonEmptyCollections));
      for (int index = 0; index < nonEmptyCollections.length; index++) {
        elementCounts[nonEmptyCollections[index]] *=
            arrays.getObject(index) instanceof ArrayData array ? array.numElements() : 0;
      }
      outerTransform = innerTransform;
    }
    for (int collectionIndex :
        SelectionVectors.selectMatching(
            elementCounts.length, index -> elementCounts[index] > MAX_ELEMENTS)) {
      String message =
          String.format(
              Locale.ROOT,
              "One row has more elements for %s than the limit of %,d",
              getUdfNames(transform.loop()),
              MAX_ELEMENTS);
      state.failCollection(collectionIndex, SparkErrors.createPythonException(message));
    }
  }

  /** Returns true if the lambda's values become part of the result, which is not so in a filter. */
  private static boolean storesValues(Transform transform) {
    return transform.resultKind() != Transform.ResultKind.PREDICATE;
  }

  private static String getUdfNames(Loop loop) {
    return UdfCallSite.joinUdfNames(loop.callSites(), ", ");
  }
}
