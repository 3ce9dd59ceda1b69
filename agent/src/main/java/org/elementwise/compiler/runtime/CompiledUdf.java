package org.elementwise.compiler.runtime;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.compiler.intrinsics.SequenceOps;
import org.elementwise.compiler.types.CollectionLiterals;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyBytes;
import org.elementwise.udf.UdfCallSite.ConversionMode;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * A Python UDF compiled to JVM bytecode. An instance serves one of the UDF's call sites in a query,
 * in one task. It reads arguments from, and writes results to, {@link ValueVector}s, which are
 * columns of Spark's internal values. For each row, it either computes exactly the result that
 * Python would, or reports that the row must fall back: the Python worker must evaluate it instead.
 *
 * <p>The protected members serve the subclass that {@code BytecodeGenerator} generates. The code
 * generator refers to them by name, in strings.
 */
public abstract class CompiledUdf {
  /**
   * The constant pool. An entry here and the entry of {@link #constantBits} at the same index form
   * a {@linkplain TaggedValues tagged value}: a reference, and the unboxed bits of a number.
   */
  protected @Nullable Object[] constants = {};

  protected long[] constantBits = {};

  protected final ExecutionBudget budget = new ExecutionBudget();

  private ResultConverter resultConverter =
      new ResultConverter(
          DataTypes.LongType, new ConversionRules(ConversionMode.PICKLED, true, null), budget);
  private boolean hasSideEffects;
  private CachingConverter[] argumentConverters = {};
  private ValueVector[] argumentVectors = {};

  /** Each argument is read from this row of its vector, plus {@link #rowOffset}. */
  private int[] argumentRowIds = {};

  /** The current row of {@link #evaluateRange}, or else 0. */
  private int rowOffset;

  private List<String> fallbackReasons = List.of();

  /** The last return value of {@link #computeResult}. */
  private int lastFallbackSiteId;

  /** The site at which a helper function fell back in the current call, or 0. */
  private int helperFallbackSiteId;

  private long helperResultBits;

  /**
   * Prepares a new instance, in place of constructor parameters that generated code would forward.
   */
  public final void initialize(
      List<?> constantPool,
      List<DataType> argumentTypes,
      DataType resultType,
      ConversionRules rules,
      UdfProperties properties) {
    constants = constantPool.toArray();
    constantBits = constantPool.stream().mapToLong(TaggedValues::toBits).toArray();
    argumentConverters =
        argumentTypes.stream()
            .map(type ->
                new CachingConverter(
                    new ArgumentConverter(type, rules, budget), properties.mutatesCollections()))
            .toArray(CachingConverter[]::new);
    argumentVectors = new ValueVector[argumentConverters.length];
    argumentRowIds = new int[argumentConverters.length];
    resultConverter = new ResultConverter(resultType, rules, budget);
    fallbackReasons = properties.fallbackReasons();
    hasSideEffects = properties.hasSideEffects();
  }

  /** Returns true if a row that falls back must be evaluated in Python exactly once. */
  public final boolean hasSideEffects() {
    return hasSideEffects;
  }

  /** Sets the vector from which {@link #evaluateRange} reads each argument. */
  public final void bindArguments(List<ValueVector> arguments) {
    argumentVectors = arguments.toArray(argumentVectors);
    Arrays.fill(argumentRowIds, 0);
  }

  /** Makes {@link #evaluateRow} read an argument from {@code rowId} of {@code vector}. */
  @SuppressWarnings("ReferenceEquality")
  public final void bindArgument(int argumentIndex, ValueVector vector, int rowId) {
    if (argumentVectors[argumentIndex] != vector) {
      argumentVectors[argumentIndex] = vector;
    }
    argumentRowIds[argumentIndex] = rowId;
    rowOffset = 0;
  }

  /** Returns the arguments of the last call, each as a vector of one row. */
  public final List<ValueVector> getBoundArguments() {
    return IntStream.range(0, argumentRowIds.length)
        .mapToObj(index -> argumentVectors[index].gatherRows(new int[] {getArgumentRow(index)}))
        .toList();
  }

  /**
   * Drops the bound vectors and their cached conversions. It must be called after each batch of
   * rows, since Spark may then reuse the vectors' objects for other values.
   */
  public final void releaseArguments() {
    Arrays.fill(argumentVectors, null);
    for (CachingConverter converter : argumentConverters) {
      converter.clearCache();
    }
  }

  /**
   * Calls the UDF on the bound arguments, and writes its result to {@code rowId} of {@code
   * results}. Returns false if the call must fall back to Python.
   */
  public final boolean evaluateRow(ValueVector results, int rowId) {
    budget.startCall();
    lastFallbackSiteId = computeResult(results, rowId);
    if (lastFallbackSiteId != 0) {
      lastFallbackSiteId = helperFallbackSiteId != 0 ? helperFallbackSiteId : lastFallbackSiteId;
      helperFallbackSiteId = 0;
      // Generated code turns any RuntimeException into a fallback, even a TaskKilledException.
      budget.throwIfTaskCancelled();
    }
    return lastFallbackSiteId == 0;
  }

  /**
   * Evaluates the rows in [startRow, endRow) until one falls back or {@link #getOutputBytes}
   * reaches {@code maxOutputBytes}.
   *
   * @return the index of the first row that has no result
   */
  public final int evaluateRange(
      ValueVector results, int startRow, int endRow, long maxOutputBytes) {
    int rowId = startRow;
    for (; rowId < endRow && getOutputBytes() < maxOutputBytes; rowId++) {
      rowOffset = rowId;
      if (!evaluateRow(results, rowId)) {
        break;
      }
    }
    return rowId;
  }

  public final boolean hasLastRowFallenBack() {
    return lastFallbackSiteId != 0;
  }

  /** Returns the estimated size of all results of this instance so far. Numbers count as 0. */
  public final long getOutputBytes() {
    return resultConverter.getOutputBytes();
  }

  /** If the last row fell back, returns the cause as a noun phrase, such as "a long loop". */
  public final String getLastFallbackReason() {
    return fallbackReasons.get(lastFallbackSiteId - 1);
  }

  private int getArgumentRow(int argumentIndex) {
    return argumentRowIds[argumentIndex] + rowOffset;
  }

  /**
   * Executes the UDF's body. Returns 0 after it has written the result, or else the 1-based index
   * of the fallback reason.
   */
  protected abstract int computeResult(ValueVector results, int rowId);

  /**
   * For a numeric or boolean argument, returns null if the argument is null, and otherwise {@code
   * tag}, the reference that marks its type in a {@linkplain TaggedValues tagged value}.
   */
  protected final @Nullable Object getArgumentTag(int argumentIndex, Object tag) {
    return argumentVectors[argumentIndex].isNullAt(getArgumentRow(argumentIndex)) ? null : tag;
  }

  protected final long getArgumentBits(int argumentIndex) {
    return argumentVectors[argumentIndex].getBitsArray()[getArgumentRow(argumentIndex)];
  }

  /** Returns the Python value of an argument that is not a number or a boolean. */
  protected final @Nullable Object convertArgument(int argumentIndex) {
    ValueVector vector = argumentVectors[argumentIndex];
    int rowId = getArgumentRow(argumentIndex);
    Object value = vector.isPrimitive() ? vector.getValue(rowId) : vector.getObject(rowId);
    return value == null ? null : argumentConverters[argumentIndex].convertValue(value);
  }

  /** Writes a tagged value to {@code results}. Returns false if it is not of the result type. */
  protected final boolean writeResult(
      @Nullable Object reference, long bits, ValueVector results, int rowId) {
    return resultConverter.writeValue(reference, bits, results, rowId);
  }

  /** Returns {@code reference}, and keeps {@code bits} for {@link #getHelperResultBits}. */
  protected final @Nullable Object storeHelperResult(@Nullable Object reference, long bits) {
    helperResultBits = bits;
    return reference;
  }

  protected final long getHelperResultBits() {
    return helperResultBits;
  }

  /**
   * Returns the exception with which a helper falls back. The innermost helper's site is reported.
   */
  protected final RuntimeException recordHelperFallback(int siteId) {
    helperFallbackSiteId = helperFallbackSiteId != 0 ? helperFallbackSiteId : siteId;
    return Fallback.getException();
  }

  protected final void chargeLoopIteration() {
    budget.chargeCost(ExecutionBudget.LOOP_ITERATION_COST);
  }

  protected final void chargeAppend(String prefix) {
    budget.chargeAppend(prefix.length());
  }

  /**
   * Charges the {@link ExecutionBudget} for the shallow size of {@code value}, a string, bytes or a
   * collection.
   */
  protected final void chargeAllocation(Object value) {
    budget.chargeCost(
        value instanceof String string
            ? string.length()
            : value instanceof PyBytes bytes
                ? bytes.data().length
                : ExecutionBudget.ITEM_COST * SequenceOps.len(value));
  }

  /** Returns a deep copy of a constant list, set or dict, and charges the budget for it. */
  protected final @Nullable Object copyLiteral(Object literal) {
    return CollectionLiterals.deepCopy(literal, this::chargeAllocation);
  }
}
