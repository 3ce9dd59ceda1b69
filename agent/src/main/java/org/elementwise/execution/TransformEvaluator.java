package org.elementwise.execution;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapBuilder;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.MapType;
import org.elementwise.program.BatchExpression.Transform;
import org.elementwise.vector.SelectionVectors;
import org.elementwise.vector.ValueSizeEstimator;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates the higher-order functions that build a collection from the lambda's value for every
 * element: {@code transform}, {@code filter}, {@code zip_with} and their counterparts for maps.
 */
final class TransformEvaluator {
  /**
   * The lambda's values so far, for a collection that spans several chunks, which are the batches
   * of elements that {@link ChunkedLoop} forms.
   */
  private record PartialResult(ValueVector values, long serializedBytes) implements Serializable {}

  private final Transform expression;
  private final LoopState state;
  private final FlattenedCollections collections;

  private @Nullable ArrayBasedMapBuilder mapBuilder;

  private TransformEvaluator(Transform expression, LoopState state) {
    this.expression = expression;
    this.state = state;
    collections = state.collections;
  }

  static ValueVector evaluate(
      ProgramEvaluator evaluator, Transform expression, ScopeBatch batch, int[] selection) {
    LoopState state =
        new LoopState(evaluator, expression.loop(), expression.type(), batch, selection);
    TransformEvaluator transformEvaluator = new TransformEvaluator(expression, state);
    ValueVector emptyValues = new ValueVector(expression.body().type(), 0);
    for (int collectionIndex = 0;
        collectionIndex < state.collections.getCollectionCount();
        collectionIndex++) {
      if (state.collections.getSize(collectionIndex) == 0) {
        transformEvaluator.finishCollection(collectionIndex, emptyValues, 0, 0);
      }
    }
    ResultSizeLimits.checkElementCounts(evaluator, expression, state);
    new ChunkedLoop(evaluator, expression.loop(), state, List.of(expression.body()))
        .runPass(Integer.MAX_VALUE, transformEvaluator::consumeChunk);
    return state.completeEvaluation(
        collectionIndex -> state.getOrCreateProgress(collectionIndex).functionState);
  }

  private long consumeChunk(ElementChunk chunk) {
    ValueVector values = chunk.getLastVariable();
    for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
      int collectionIndex = chunk.collectionIndexes()[segmentIndex];
      int startRow = chunk.startRows()[segmentIndex];
      int endRow = chunk.startRows()[segmentIndex + 1];
      Throwable error = values.findFirstError(startRow, endRow);
      if (error != null) {
        state.failCollection(collectionIndex, error);
      } else if (endRow - startRow == collections.getSize(collectionIndex)) {
        finishCollection(collectionIndex, values, startRow, endRow);
      } else {
        appendValues(
            collectionIndex,
            chunk.elementOffsets()[segmentIndex],
            values.sliceRows(startRow, endRow));
      }
    }
    return values.estimateSizeInBytes(chunk.getRowCount(), ValueSizeEstimator::estimateHeapBytes);
  }

  private void appendValues(int collectionIndex, int elementOffset, ValueVector values) {
    LoopProgress progress = state.getOrCreateProgress(collectionIndex);
    PartialResult partialResult =
        progress.functionState instanceof PartialResult savedResult
            ? savedResult
            : new PartialResult(
                values.newVectorOfSameType(collections.getSize(collectionIndex)), 0);
    int endIndex = elementOffset + values.getRowCount();
    partialResult.values().scatterRows(SelectionVectors.ofRange(elementOffset, endIndex), values);
    long byteCount =
        partialResult.serializedBytes()
            + values.estimateSizeInBytes(
                values.getRowCount(), ValueSizeEstimator::estimateSerializedBytes);
    progress.functionState = new PartialResult(partialResult.values(), byteCount);
    if (byteCount > ResultSizeLimits.MAX_BYTES) {
      state.failCollection(
          collectionIndex, ResultSizeLimits.createByteLimitError(expression.loop()));
    } else if (endIndex == partialResult.values().getRowCount()) {
      finishCollection(collectionIndex, partialResult.values(), 0, endIndex);
    }
  }

  private void finishCollection(int collectionIndex, ValueVector values, int startRow, int endRow) {
    try {
      state.finishCollection(
          collectionIndex, buildResult(collectionIndex, values, startRow, endRow));
    } catch (RuntimeException nullOrDuplicateKey) {
      mapBuilder = null; // After an exception, the builder still holds the earlier entries.
      state.failCollection(collectionIndex, nullOrDuplicateKey);
    }
  }

  private Object buildResult(int collectionIndex, ValueVector values, int startRow, int endRow) {
    return switch (expression.resultKind()) {
      case ELEMENTS -> values.toArrayData(startRow, endRow);
      case VALUES ->
          new ArrayBasedMapData(
              collections.getArray(0, collectionIndex), values.toArrayData(startRow, endRow));
      case KEYS ->
          getMapBuilder()
              .from(values.toArrayData(startRow, endRow), collections.getArray(1, collectionIndex));
      case PREDICATE -> {
        int[] indexes =
            SelectionVectors.selectMatching(
                endRow - startRow, index -> values.hasBooleanValue(startRow + index, true));
        ArrayData elementsOrKeys = collections.selectElements(0, collectionIndex, indexes);
        yield expression.type() instanceof MapType
            ? new ArrayBasedMapData(
                elementsOrKeys, collections.selectElements(1, collectionIndex, indexes))
            : elementsOrKeys;
      }
    };
  }

  private ArrayBasedMapBuilder getMapBuilder() {
    if (mapBuilder == null) {
      MapType type = (MapType) expression.type();
      mapBuilder = new ArrayBasedMapBuilder(type.keyType(), type.valueType());
    }
    return mapBuilder;
  }
}
