package org.elementwise.program;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.udf.UdfCallSite;
import org.jspecify.annotations.Nullable;

/**
 * An expression of a {@link BatchProgram}. It is evaluated for many rows at once, and returns a
 * vector with a value or an error for each of them.
 *
 * <p>Rows belong to nested scopes. The scope at depth 0 has the input rows of the {@code
 * ElementwiseExec} operator. A {@link Loop} opens a scope one level deeper, with one row for each
 * element of its collections. A scope stores one vector for each of its variables, at an index
 * called a slot.
 */
public sealed interface BatchExpression extends Serializable {
  DataType type();

  /** Returns true if the values are stored in a scope, so that evaluation only reads them. */
  default boolean isMaterialized() {
    return this instanceof Variable
        || (this instanceof RightOperand operand && operand.value().isMaterialized());
  }

  /**
   * Returns the children in evaluation order, except for a {@link SequentialLambda} and the finish
   * function that follows it.
   */
  default List<BatchExpression> listEagerChildren() {
    Stream<List<BatchExpression>> childGroups =
        switch (this) {
          case CommonSubexpression common -> Stream.of(List.of(common.value()));
          case RightOperand operand -> Stream.of(List.of(operand.value()));
          case CaptureError capture -> Stream.of(List.of(capture.value()));
          case CatalystEval eval -> Stream.of(eval.operands());
          case UdfCall call -> Stream.of(call.arguments());
          case Conditional conditional ->
              IntStream.range(0, conditional.values().size()).mapToObj(conditional::listBranch);
          case Transform transform ->
              Stream.of(transform.loop().collections(), List.of(transform.body()));
          case ExistsForAll quantifier ->
              Stream.of(quantifier.loop().collections(), List.of(quantifier.predicate()));
          case Aggregate aggregate ->
              Stream.of(
                  aggregate.loop().collections(),
                  List.of(aggregate.initialValue()),
                  aggregate.loop().hoistedExpressions());
          case Sort sort -> Stream.of(sort.loop().collections(), sort.loop().hoistedExpressions());
          case Variable _, Constant _ -> Stream.empty();
        };
    return childGroups.flatMap(List::stream).toList();
  }

  /** Returns the merge function of an {@link Aggregate}, or the comparator of a {@link Sort}. */
  default Optional<SequentialLambda> findSequentialLambda() {
    return this instanceof Aggregate aggregate
        ? Optional.of(aggregate.merge())
        : this instanceof Sort sort ? Optional.of(sort.comparator()) : Optional.empty();
  }

  /** A literal, with {@code value} in Catalyst's internal representation. */
  record Constant(@Nullable Object value, DataType type) implements BatchExpression {}

  /**
   * Reads the vector at index {@code slot} of the scope at {@code depth}: an input field, a lambda
   * parameter or one of {@link Loop#hoistedExpressions}.
   */
  record Variable(int depth, int slot, DataType type) implements BatchExpression {}

  /**
   * A value that is computed on first use, and cached for each row of the scope at {@code depth}.
   *
   * @param isPure true if {@code value} has no side effects, so that the cache may evict it
   */
  record CommonSubexpression(int depth, BatchExpression value, boolean isPure)
      implements BatchExpression {
    @Override
    public DataType type() {
      return value.type();
    }
  }

  /**
   * Evaluates a Catalyst expression with Spark's own code, one row at a time.
   *
   * @param residualExpression the original expression with its {@code operands} replaced by
   *     references. It reads operand {@code i} as field {@code i} of its input row. An operand that
   *     may be an error, or not computed yet, is read through a {@code LazyOperand}, which throws
   *     the error or requests the value.
   * @param eagerOperandCount the number of leading operands that Spark always evaluates. They are
   *     computed in advance, and the others only for the rows in which {@code residualExpression}
   *     reads them.
   * @param mustInterpret true if Spark would interpret the original expression, and generated code
   *     might skip different operands
   */
  record CatalystEval(
      Expression residualExpression,
      List<BatchExpression> operands,
      int eagerOperandCount,
      boolean mustInterpret)
      implements BatchExpression {
    @Override
    public DataType type() {
      return residualExpression.dataType();
    }
  }

  /**
   * {@code IF} or {@code CASE WHEN}. Each condition and value is evaluated only for the rows that
   * reach it.
   *
   * @param values the value for each of the {@code conditions}, followed by the {@code ELSE} value
   */
  record Conditional(List<BatchExpression> conditions, List<BatchExpression> values, DataType type)
      implements BatchExpression {
    /** Returns the condition at {@code index}, unless that is the ELSE branch, and its value. */
    private List<BatchExpression> listBranch(int index) {
      return index < conditions.size()
          ? List.of(conditions.get(index), values.get(index))
          : List.of(values.get(index));
    }
  }

  /**
   * A call of a Python UDF.
   *
   * @param isSpeculative true if Spark might skip the call or catch its error. An error in one row
   *     then need not fail the query, so the later rows must still be evaluated.
   */
  record UdfCall(UdfCallSite callSite, List<BatchExpression> arguments, boolean isSpeculative)
      implements BatchExpression {
    @Override
    public DataType type() {
      return callSite.udf().resultType();
    }
  }

  /** Evaluates to {@code struct(value, null)}, or to {@code struct(null, serialized error)}. */
  record CaptureError(BatchExpression value, DataType type) implements BatchExpression {}

  /**
   * The iteration of a higher-order function, which opens a scope with one row for each element.
   * The scope's slots are, in order: the element of each array, or the key and the value in each
   * map; the element's index, if {@code hasIndex}; and the hoisted expressions.
   *
   * @param hoistedExpressions subexpressions of a {@link SequentialLambda} that depend on one
   *     element only, and are computed for all elements before the lambda runs
   * @param callSites all UDF call sites in the function's lambdas
   * @param isInnermost true if the function's lambdas contain no nested lambda
   */
  record Loop(
      List<BatchExpression> collections,
      boolean hasIndex,
      List<BatchExpression> hoistedExpressions,
      List<UdfCallSite> callSites,
      boolean isInnermost)
      implements Serializable {}

  /**
   * Builds an array or a map from the value of {@code body} for each element, as {@code transform},
   * {@code filter}, {@code zip_with} and their counterparts for maps do.
   */
  record Transform(Loop loop, BatchExpression body, ResultKind resultKind, DataType type)
      implements BatchExpression {
    /** The role of the body's values in the result. */
    public enum ResultKind {
      /** They are the elements of an array. */
      ELEMENTS,
      /** They replace the keys of a map. */
      KEYS,
      /** They replace the values of a map. */
      VALUES,
      /** They select the elements or map entries to keep. */
      PREDICATE
    }
  }

  /**
   * {@code exists} or {@code forall}.
   *
   * @param shortCircuitValue the predicate result that ends the iteration, and becomes the result:
   *     true for {@code exists}, and false for {@code forall}
   * @param followsThreeValuedLogic true if a null predicate result makes the result null, unless
   *     another element short-circuits
   */
  record ExistsForAll(
      Loop loop,
      BatchExpression predicate,
      boolean shortCircuitValue,
      boolean followsThreeValuedLogic)
      implements BatchExpression {
    @Override
    public DataType type() {
      return DataTypes.BooleanType;
    }
  }

  /**
   * {@code aggregate} or {@code reduce}: a fold over an array.
   *
   * @param merge runs in a scope one level below the loop's, with the accumulator in slot 0
   * @param finish runs in a scope at the loop's depth, with the final accumulator in slot 0
   */
  record Aggregate(
      Loop loop, BatchExpression initialValue, SequentialLambda merge, BatchExpression finish)
      implements BatchExpression {
    @Override
    public DataType type() {
      return finish.type();
    }
  }

  /**
   * {@code array_sort} with a comparator.
   *
   * @param comparator runs in a scope one level below the loop's, with a row for each comparison
   * @param nullComparisonError throws Spark's error for a null comparator result, when evaluated on
   *     a row with an array of the two elements; null if such a result means "equal"
   */
  record Sort(
      Loop loop,
      SequentialLambda comparator,
      @Nullable Expression nullComparisonError,
      DataType type)
      implements BatchExpression {}

  /**
   * Evaluates {@code value} for the right element of each comparison in the scope at {@code depth}.
   * Outside this expression, the variables of a sort's loop refer to the left element.
   */
  record RightOperand(int depth, BatchExpression value) implements BatchExpression {
    @Override
    public DataType type() {
      return value.type();
    }
  }

  /**
   * A merge function or a comparator. The arguments of each invocation depend on the results of
   * earlier ones, so the invocations for one array cannot form a batch.
   */
  sealed interface SequentialLambda extends Serializable {
    BatchExpression body();
  }

  /**
   * A lambda whose UDF calls were all moved to {@link Loop#hoistedExpressions}. Spark's code
   * evaluates one invocation at a time.
   */
  record RowAtATime(CatalystEval body) implements SequentialLambda {}

  /**
   * A lambda that is evaluated in lock-step: a batch holds the next invocation for every array, and
   * takes one round trip to Python for each UDF call in {@code body}.
   */
  record Batched(BatchExpression body) implements SequentialLambda {}

  /**
   * A lambda that is evaluated by replay: the Python worker runs the whole fold or sort, in one
   * round trip.
   *
   * @param body the equivalent of {@code expression}, which the JVM evaluates as for {@link
   *     Batched} if replay turns out at run time to be slower or impossible
   * @param inputs the values that the JVM computes for each element, and {@code expression} reads
   */
  record Replay(BatchExpression body, ReplayExpression expression, List<BatchExpression> inputs)
      implements SequentialLambda {}
}
